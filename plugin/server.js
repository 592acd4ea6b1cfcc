// One plugin for both versions of opencode: 1 calls `server`, 2 calls `setup`.

import { server } from "./opencode1.js";
import { setup } from "./opencode2.js";

export default { id: "opencode-multi-model", server, setup };
