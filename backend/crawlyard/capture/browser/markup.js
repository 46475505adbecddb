// Writes a page's markup as it stands, with its shadow roots. It never changes the page itself.
(() => {
  const { kit } = __crawlyard;
  const { gapAround, ofDocument, roots, shadowOf } = kit;
  const { Comment, Element, getComputedStyle, HTMLElement, Map, performance, Set, Text, WeakMap } = window;
  const MAX_MARKUP = 8e6;
  const names = (text) => new Set(text.split(" "));
  const NEVER_SHOWN = names("area base datalist head input link meta noembed noframes noscript param rp script source style template title track");
  const APART_ANYWAY = names(
    "address article aside audio blockquote body br button canvas caption center col colgroup dd details dialog dir div dl dt embed fieldset " +
      "figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 header hgroup hr html iframe img legend li listing main menu nav object ol " +
      "optgroup option p plaintext pre rt search section select summary table tbody td textarea tfoot th thead tr ul video xmp",
  );
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\u00a0": "&nbsp;" };
  const escaped = (text, special) => text.replace(special, (it) => ENTITIES[it]);
  const frameIds = new WeakMap();

  const childrenOf = function* (parent) {
    for (let child = parent?.firstChild; child; child = child.nextSibling) yield child;
  };

  const isReadable = (frame, style) => style.visibility === "visible" && frame.clientWidth > 1 && frame.clientHeight > 1;

  // What the page's styles do to an element, for a reader of its markup. See content/marks.py.
  const markOf = (element) => {
    const name = element.localName;
    const style = getComputedStyle(element);
    const isFrame = name === "iframe" || name === "frame" || frameIds.has(element);
    // A frame in a closed tab has no size, and a reader can still open it.
    const isFolded = isFrame && element.closest("[role=tabpanel],details") && !element.parentElement.checkVisibility();
    if (style.display === "none" || (isFrame && !isFolded && !isReadable(element, style))) return ' data-crawlyard-display="none"';
    if (frameIds.has(element)) return ` data-crawlyard-id="${frameIds.get(element)}"`;
    return style.display && !APART_ANYWAY.has(name) && gapAround(element, style) === "\n" ? ' data-crawlyard-display="block"' : "";
  };

  // Gives null for an element that the browser's own `outerHTML` writes just as well, which is quicker.
  const rewritten = (element, withMarks, left) => {
    if (left.has(element)) return "";
    if (NEVER_SHOWN.has(element.localName)) return null;
    // A page may keep its whole body hidden until some script has run.
    const isMarked = withMarks && element instanceof HTMLElement && !/^(html|body)$/.test(element.localName);
    const mark = isMarked ? markOf(element) : "";
    const marksInside = withMarks && (!mark.includes('"none"') || element.matches("[role=tabpanel]"));
    const shadow = shadowOf(element);
    const changed = new Map();
    for (const child of [...childrenOf(shadow), ...childrenOf(element)]) {
      const markup = child instanceof Element ? rewritten(child, marksInside, left) : null;
      if (markup !== null) changed.set(child, markup);
    }
    if (!shadow && !changed.size) return mark ? element.outerHTML.replace(/^<[^\s>]+/, (start) => start + mark) : null;
    const written = (node) => {
      if (node instanceof Text) return escaped(node.data, /[&<>\u00a0]/g);
      return node instanceof Comment ? `<!--${node.data}-->` : (changed.get(node) ?? node.outerHTML ?? "");
    };
    const inner = (parent) => [...childrenOf(parent)].map(written).join("");
    const attributes = element.getAttributeNames().map((it) => ` ${it}="${escaped(element.getAttribute(it) ?? "", /[&<>"\u00a0]/g)}"`);
    const declared = shadow ? `<template shadowrootmode="${shadow.mode}">${inner(shadow)}</template>` : "";
    return `<${element.localName}${mark}${attributes.join("")}>${declared}${inner(element)}</${element.localName}>`;
  };

  const markup = (withMarks = false) => {
    const root = ofDocument("documentElement");
    const whole = root ? (rewritten(root, withMarks, new Set(kit.dismissed)) ?? root.outerHTML) : "";
    return `<!doctype html>${whole}`.slice(0, MAX_MARKUP);
  };

  // With what its shadow roots hold at its end too, for readers that look into no <template>.
  const contents = () => {
    const shadows = [...roots()].slice(1).map((root) => root.innerHTML);
    return { url: document.baseURI, markup: (markup() + shadows.join("")).slice(0, MAX_MARKUP) };
  };

  const status = () => performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0;
  const nameFrame = (element, id) => void frameIds.set(element, id);

  Object.assign(__crawlyard, { markup, contents, nameFrame, status });
})();
