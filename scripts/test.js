// Every check and every test.

import { BROWSER, setUp } from "./setup.js";
import { run } from "./shell.js";

setUp(["bash", "dash", "fish", "zsh", "git-lfs", "python3", BROWSER]);
run(["cargo", "fmt", "--check"]);
run(["cargo", "clippy", "--all-targets", "--locked", "--", "-D", "warnings"]);
run(["biome", "ci", "--error-on-warnings"]);
run(["tsc"]);
run(["cargo", "test", "--lib", "--locked", "--quiet"]);
run(["bun", "test", "--parallel=2", "--timeout", "120000", "./.opencode", "./__test__"]);
