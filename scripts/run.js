// Sets the machine up, then runs the program that it is given.

import { setUp } from "./setup.js";
import { attempt } from "./shell.js";

setUp();
// Ctrl-C reaches the program too, which has cleaning up to do.
process.on("SIGINT", () => {});
process.exit(attempt(process.argv.slice(2)).status ?? 1);
