// For a plugin list that names this folder, or this file.

export { default } from "./server.js";
