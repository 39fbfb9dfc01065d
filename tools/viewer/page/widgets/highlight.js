// Colours one line of C, C++ or a language like them.

import { el } from "../core/dom.js";

const KEYWORDS =
  `auto bool break case catch char class const constexpr continue default delete do double
  else enum extern false float for goto if inline int long namespace new nullptr private protected
  public return short signed sizeof static struct switch template this throw true try typedef
  typename union unsigned using virtual void volatile while`.split(/\s+/);

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$))`,
    String.raw`(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)`,
    String.raw`(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.join("|")})\b)`,
  ].join("|"),
  "g",
);

const LONGEST_LINE = 1000;

/**
 * @param {string} whole
 * @param {boolean} [inComment] The line begins inside a comment.
 */
export function highlight(whole, inComment) {
  const line = whole.slice(0, LONGEST_LINE);
  let done = inComment ? line.indexOf("*/") + 2 : 0;
  if (done === 1) done = line.length;
  /** @type {(Node | string)[]} */
  const parts = [el("span", "comment", line.slice(0, done))];
  TOKEN.lastIndex = done;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0];
    parts.push(line.slice(done, match.index), el("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, line.slice(done)];
}
