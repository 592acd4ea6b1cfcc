// What a task carries to the lanes, and what they report, in both versions of opencode.

import { describe, expect, test } from "bun:test";
import { MAINLY_2 } from "../rig/programs.ts";
import { PICTURE } from "../rig/projects.ts";
import { Sandbox } from "../rig/sandbox.ts";
import { reach } from "../rig/state.ts";

/** `alpha` sees images and has no price, and `beta` takes only text. */
function withModels(box: Sandbox, more = {}) {
  const alpha = {
    modalities: { input: ["text", "image"], output: ["text"] },
    variants: { high: { reasoningEffort: "high" } },
  };
  const beta = { modalities: { input: ["text"], output: ["text"] }, limit: { context: 50_000, output: 1000 } };
  const options = { baseURL: box.provider.url, apiKey: "none" };
  box.configure({
    provider: { scripted: { npm: "@ai-sdk/openai-compatible", options, models: { alpha, beta } } },
    ...more,
  });
}

const question = (text: string, ...labels: string[]) => ({
  question: text,
  header: "Choose",
  options: labels.map((label) => ({ label, description: label })),
});

describe.each(MAINLY_2)("opencode %i", (version) => {
  test("a lane gets its files and its variant, asks each thing in turn, and reports no more than is so", async () => {
    const steps: any[] = [
      { shell: "touch a && touch b" },
      { call: ["question", { questions: [question("Colour?", "Red", "Blue"), question("Size?", "S", "L")] }] },
    ];
    await using box = new Sandbox({
      version,
      script: ({ prompt, results }) =>
        !prompt.includes("Work") ? { say: "Half an ans", finish: "length" } : steps[results.length],
    });
    withModels(box, { permission: { bash: "ask" } });
    box.write("shot.png", PICTURE);
    box.write("docs/notes.txt", "Mind the gap");
    const task = { prompt: "Work", file: ["shot.png", "docs/notes.txt"] };

    const { output } = await box.launch(0, { ...task, models: ["alpha#hihg", "beta"] });
    expect(output).toContain('scripted/alpha has no variant "hihg". It has ');
    expect(output).toContain("scripted/beta cannot take the attached image.");
    await box.launchAgents(0, { ...task, models: ["alpha#high"] });
    const [{ name, asked }] = await reach(box, "needs-input");
    expect(asked.text).toEndWith(": touch a && touch b");
    const sent = JSON.stringify(box.provider.turns[0].body.messages);
    expect([sent.includes("data:image/png;base64,"), sent.includes("Mind the gap")]).toEqual([true, true]);

    await box.call("answer", { lane: name, allow: true });
    await box.until(async () =>
      (await box.call("status")).output.includes("Asks: Colour? (Red / Blue) [1 more to come]"),
    );
    const [{ asked: first }] = await reach(box, "needs-input");
    await box.call("answer", { lane: name, text: "Blue" });
    expect((await box.call("answer", { lane: name, text: "Blue", request: first.id })).error.code).toBe("not-asking");
    expect(await reach(box, "needs-input")).toMatchObject([{ asked: { text: "Size?", choices: ["S", "L"] } }]);
    await box.call("answer", { lane: name, text: "L" });
    expect(await reach(box, "idle")).toMatchObject([{ cost: null, tokens: 3300, answeredBy: "scripted/alpha#high" }]);
    expect(box.provider.turns.at(-1).results[1]).toMatch(/Colour\?"="Blue".*Size\?"="L"/);

    await box.call("send", { text: "More" });
    expect((await reach(box, "failed"))[0].error.message).toContain("limit");
    expect(box.provider.turns).toHaveLength(3 + 3);
    expect(new Set(box.provider.turns.map(({ body }) => body.reasoning_effort))).toEqual(new Set(["high"]));
  });

  test("set-up says what it runs, and a 429 how long it waits", async () => {
    await using box = new Sandbox({
      version,
      script: () => ({ fail: [429, "Too many requests", { "retry-after": "600" }] }),
    });
    const setup = 'until [ -e "$HOME/go" ]; do sleep 0.05; done';
    box.settings({ setup });
    await box.launchAgents(1, { prompt: "Work" });
    expect((await box.call("status")).output).toContain(`alpha: Running the set-up, \`${setup}\`.`);
    box.write(`${box.home}/go`, "");

    const news: string[] = [];
    const stop = new AbortController();
    const raced = box.call(
      "race",
      { continue: true },
      { signal: stop.signal, onProgress: ({ message, lasting }) => lasting && news.push(message) },
    );
    await box.until(() => news.length > 0);
    stop.abort();
    await raced;
    expect(news).toEqual([expect.stringMatching(/^alpha: Rate limited; it tries again in \d+m\d\ds\.$/)]);
  });
});

test("opencode 1: a compaction after the answer is not taken for the answer", async () => {
  await using box = new Sandbox({
    script: ({ prompt }) => (prompt === "Work" ? { say: "The answer.", tokens: 60_000 } : { say: "Other words." }),
  });
  withModels(box);
  await box.launchAgents(0, { models: ["beta"], prompt: "Work" });
  await box.until(() => box.provider.turns.length > 1);
  expect(await reach(box, "idle")).toMatchObject([{ lastWords: "The answer." }]);
  expect(box.provider.turns).toHaveLength(2);
});

test("a file that is missing, too large or of no known kind is refused", async () => {
  await using box = new Sandbox();
  box.write("large.txt", Buffer.alloc((20 << 20) + 1, "a"));
  box.write("program", new Uint8Array([0x7f, 0, 0xff]));
  for (const [file, words] of [
    ["none", "Failed to attach none"],
    ["large.txt", "20 MiB"],
    ["program", "of no kind"],
    [".git", "not a plain file"],
  ]) {
    expect((await box.launch(1, { prompt: "Work", file: [file] })).output).toContain(words);
  }
  expect(box.leftovers()).toEqual([]);
});
