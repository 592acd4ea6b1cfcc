// Which requests count as one kind, for "always allow".

import { expect, test } from "bun:test";
import { kindsOf } from "../../src/runtime/grants.js";

test.each([
  ["shell: npm test", "bash: npm test -- --grep a 2>&1", true],
  ["shell: npm test && git status", "shell: git status -s", true],
  ["shell: npm test", "shell: npm test; rm -r x", false],
  ["shell: npm test", "shell: npm test $(id)", false],
  ["shell: npm test", "shell: npm test >~/.profile", false],
  ["shell: npm test", "shell: npm test & id", false],
  ["shell: npm run build", "shell: npm run deploy", false],
  ["shell: node -e 1", "shell: node -e 2", false],
  ["shell: npm test 2>&1 | tail -20", "shell: npm test 2>/dev/null | grep -c 'a|b'", true],
  ["shell: npm test", "shell: npm test | sh", false],
  ['shell: git commit -m "feat(a): one"', "shell: git commit -m 'fix(b); two'", true],
  ['shell: git commit -m "one"', 'shell: git commit -m "$(id)"', false],
  ["shell: node -e '1'", "shell: node -e '2'", false],
  ["shell: mkdir -p a", "shell: mkdir -p b", true],
  ["shell: git push origin scratch", "shell: git push --force origin main", false],
  ["shell: rm a", "shell: rm a b", false],
  ["edit: a.js", "edit: src/b.js, c.js", true],
  ["edit: a.js", "edit: ../other/a.js", false],
  ["edit: a.js", "edit: .claude/settings.json", false],
  ["WebFetch: https://example.com/a", "webfetch: https://example.com/b", true],
  ["WebFetch: https://example.com/a", "WebFetch: https://example.org/a", false],
])("after %p, %p is allowed: %p", (granted, asked, isAllowed) => {
  expect(kindsOf(asked).every((kind) => kindsOf(granted).includes(kind))).toBe(isAllowed);
});
