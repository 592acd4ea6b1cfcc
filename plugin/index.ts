// One plugin for both versions of opencode: 1 calls `server`, 2 calls `setup`.

import { server } from "./opencode1.ts";
import { setup } from "./opencode2.ts";

export default { id: "opencode-multi-model", server, setup };
