/** Polls until `condition` gives something truthy, and returns it. `explain` adds to the error if time runs out. */
export async function until(
  condition: () => unknown,
  explain: () => string = () => "",
  seconds = Number(process.env.TEST_PATIENCE ?? 120),
): Promise<any> {
  const deadline = Date.now() + seconds * 1000;
  // Most conditions start a program, so a long wait asks seldom, and leaves the processor to what it waits for.
  for (let pause = 10; ; pause = Math.min(pause * 1.3, 600)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${condition}\n${explain()}`);
    await Bun.sleep(pause);
  }
}
