// Reads what Chromium shows of a page. It changes the page, so it must run last.
({ content, around }) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const textOf = (elements) =>
    elements.filter((it) => it.checkVisibility()).map((it) => it.innerText).join("\n");
  const display = (element, value) => element.style.setProperty("display", value, "important");

  const roots = all(content);
  const inside = (selector) => roots.flatMap((it) => [...it.querySelectorAll(selector)]);

  const formulas = ".math, .arithmatex, .katex, .tex";
  const lineNumbers = ".linenos, .lnt, .ln, .highlight [style*='user-select:none']";
  const permalinks = ".headerlink, .hash-link, a.anchor";
  const controls = ".copybtn, .md-clipboard, .md-code__nav, .mw-editsection, .mw-collapsible-toggle";
  for (const it of inside([formulas, lineNumbers, permalinks, controls].join())) it.replaceWith(" ");

  // innerText ignores the margins that set a box apart from the next word.
  for (const it of inside("*")) {
    if (getComputedStyle(it).display === "inline-block") it.after("\u00a0");
  }

  // A table of contents, and labels for screen readers, may be kept or dropped.
  const optional = inside("#toc, .sr-only, .cite-accessibility-label");
  const aroundText = textOf(all(around).filter((it) => !roots.some((root) => root.contains(it))));
  for (const it of optional) display(it, "none");
  const shown = textOf(roots);

  for (const it of inside("details")) it.open = true;
  for (const it of inside(":not(script, style)")) {
    if (getComputedStyle(it).display === "none") display(it, "block");
  }
  return { shown, unfolded: textOf(roots), around: aroundText };
}
