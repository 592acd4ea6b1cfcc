// The release's tarballs, served on loopback as an npm registry would serve them.

import fs from "node:fs";
import { join } from "node:path";
import { platform } from "../../lib/native.js";
import { packMain, packPlatform } from "../../scripts/pack.js";
import { ROOT } from "./programs.ts";

export function startRegistry() {
  const folder = fs.mkdtempSync("/tmp/mm-");
  const tarballs = [packMain(folder), packPlatform(platform(), join(ROOT, `multi-model.${platform()}.node`), folder)];
  const packages = tarballs.map((file) => ({
    file,
    manifest: JSON.parse(Bun.spawnSync(["tar", "-xzOf", file, "package/package.json"]).stdout.toString()),
  }));
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const [name, download] = new URL(request.url).pathname.slice(1).split("/");
      const found = packages.find(({ manifest }) => manifest.name === name);
      if (!found) return new Response("{}", { status: 404 });
      if (download) return new Response(Bun.file(found.file));
      const { version } = found.manifest;
      const release = { ...found.manifest, dist: { tarball: `${server.url}${name}/package.tgz` } };
      return Response.json({ name, "dist-tags": { latest: version }, versions: { [version]: release } });
    },
  });
  const stop = () => server.stop(true).then(() => fs.rmSync(folder, { recursive: true }));
  return { url: String(server.url), tarballs, stop };
}
