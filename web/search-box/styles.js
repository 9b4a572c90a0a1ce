// The element's styles. They are in an adopted style sheet, which a Content-Security-Policy does not block.

const css = `
/* light-dark() follows the page's color-scheme, so the box is dark only on a page that is. */
.field, [part~="popup"] {
  --background: var(--tsute-background, light-dark(#fff, #1a1d24));
  --color: var(--tsute-color, light-dark(#1b1e25, #e7e9ee));
  --muted: var(--tsute-muted, light-dark(#565c69, #a9b0be));
  --border: var(--tsute-border, light-dark(#868c99, #778093));
  --accent: var(--tsute-accent, light-dark(#2f55c8, #9ab3ff));
  --active: var(--tsute-active, color-mix(in srgb, var(--accent) 10%, var(--background)));
  --match: var(--tsute-match, light-dark(#fdeaa6, #5b4a14));
  --radius: var(--tsute-radius, 8px);
  color: var(--color);
  /* iOS zooms in on a smaller input. */
  font: var(--tsute-font, max(16px, 1rem)/1.35 system-ui, sans-serif);
}

:host { display: inline-block; width: 20em; max-width: 100%; vertical-align: middle; }
:host([for]) { display: contents; }
:host([hidden]), :host([for]) .field, [hidden] { display: none !important; }
* { box-sizing: border-box; }

.field { position: relative; }
[part~="input"] {
  width: 100%;
  margin: 0;
  padding-block: 0.5em;
  padding-inline: 2.25em 0.75em;
  border: 1px solid var(--border);
  border-radius: var(--radius);
  background: var(--background);
  color: inherit;
  font: inherit;
}
[part~="input"]:disabled { opacity: 0.6; }
[part~="input"]::placeholder { color: var(--muted); opacity: 1; }
[part~="input"]:focus { outline: 2px solid var(--accent); outline-offset: -1px; }

/* A magnifying glass, drawn with borders so that it needs no image and keeps its forced colour. */
[part~="icon"] {
  position: absolute;
  inset-block-start: calc(50% - 0.5em);
  inset-inline-start: 0.75em;
  width: 0.8em;
  height: 0.8em;
  border: 2px solid;
  border-radius: 50%;
  color: var(--muted);
  pointer-events: none;
}
[part~="icon"]::after {
  content: "";
  position: absolute;
  top: 100%;
  left: 100%;
  width: 0.4em;
  border-top: 2px solid;
  transform: translateY(-1px) rotate(45deg);
  transform-origin: 0 50%;
}

[part~="popup"] {
  position: fixed;
  inset: auto;
  width: var(--tsute-popup-width, max(var(--anchor-width), 26em));
  margin: 0;
  padding: 0;
  overflow: hidden;
  border: 1px solid color-mix(in srgb, var(--border) 45%, var(--background));
  border-radius: var(--radius);
  background: var(--background);
  box-shadow: 0 8px 28px rgb(0 0 0 / 0.18);
  letter-spacing: normal;
  text-align: start;
  text-transform: none;
  white-space: normal;
}
[part~="listbox"] { max-height: var(--room); padding: 4px; overflow-y: auto; overscroll-behavior: contain; outline: none; }
[part~="message"] { padding: 0.85em 1em; color: var(--muted); font-size: 0.9375em; }

[part~="option"] {
  position: relative;
  display: flex;
  gap: 0.75em;
  align-items: center;
  min-height: 44px;
  padding: 0.5em 0.625em;
  border-radius: max(0px, var(--radius) - 3px);
  color: inherit;
  text-decoration: none;
  cursor: pointer;
}
@media (hover: hover) {
  [part~="option"]:hover { background: var(--active); }
}
[part~="active"] { background: var(--active); outline: 2px solid var(--accent); outline-offset: -2px; }
[part~="all"] { justify-content: center; color: var(--accent); font-size: 0.9375em; font-weight: 600; }
::slotted([role="option"]) { position: absolute; inset: 0; }

[part~="avatar"] {
  position: relative;
  display: grid;
  flex: none;
  place-items: center;
  width: 2.25em;
  height: 2.25em;
  overflow: hidden;
  border-radius: 50%;
  background: color-mix(in srgb, var(--accent) 16%, var(--background));
  color: var(--accent);
  font-weight: 600;
}
[part~="avatar"]::before { content: attr(data-initial); text-transform: uppercase; }
[part~="avatar"] img { position: absolute; inset: 0; width: 100%; height: 100%; object-fit: cover; }

.lines { flex: 1; min-width: 0; }
/* A line is only as wide as its text, so a right-to-left name stays beside its avatar. */
.lines > * { width: fit-content; max-width: 100%; overflow: hidden; }
[part~="label"], [part~="detail"] { text-overflow: ellipsis; white-space: nowrap; }
[part~="label"] { font-weight: 600; }
[part~="detail"], [part~="connection"] { color: var(--muted); font-size: 0.8125em; }
[part~="connection"] {
  display: -webkit-box;
  overflow-wrap: anywhere;
  -webkit-box-orient: vertical;
  -webkit-line-clamp: 3;
}
.whole { display: inline-block; max-width: 100%; vertical-align: top; }
[part~="degree"] { color: var(--accent); font-weight: 600; }
[part~="match"] { border-radius: 2px; background: var(--match); color: var(--color); }

.status { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
.copy { position: fixed; top: 0; left: 0; visibility: hidden; }

@media (forced-colors: active) {
  [part~="input"]:focus, [part~="active"] { outline-color: Highlight; }
  [part~="avatar"] { border: 1px solid; }
  [part~="match"] { background: Mark; color: MarkText; }
}
`;

/** @type {CSSStyleSheet | undefined} */
let sheet;

/** The sheet that all elements share. It is made on first use, since a server has no CSSStyleSheet. */
export function styleSheet() {
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
  }
  return sheet;
}
