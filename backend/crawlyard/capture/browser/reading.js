// Reads a page as it stands: its text, its links, and the files that it may yet load.
(() => {
  const { kit } = __crawlyard;
  const { asLink, isScripted, ofDocument, popups, select, shadowOf } = kit;
  const { DOMParser, Element, getComputedStyle, Set, Text, URL } = window;
  const MAX_TEXT = 4e6;
  const MEDIA_FILE = /^[^\s"'<>{]+\.(avif|gif|jpe?g|png|svg|webp|mp3|mp4|webm)(\?[^\s"'<>]*)?$/i;
  const NOT_TEXT = new Set(["script", "style", "noscript", "template", "title", "iframe"]);
  const BETWEEN_WORDS = new Set("audio br button canvas embed iframe img input li object rt select svg textarea video".split(" "));
  const XLINK = "http://www.w3.org/1999/xlink";

  const absolute = (reference) => URL.parse(reference, document.baseURI)?.href;

  // What a reader sees between an element and the text around it. See content/html_text.py.
  const gapAround = (element, style) => {
    if (BETWEEN_WORDS.has(element.localName)) return "\n";
    if (/^(inline$|contents|ruby)/.test(style.display)) return "";
    if (style.display.startsWith("inline")) {
      return ["marginLeft", "marginRight", "paddingLeft"].some((it) => parseFloat(style[it]) > 0) ? " " : "";
    }
    const isInitial = style.float === "left" && /^\p{Lu}$/u.test(element.textContent);
    return isInitial ? "" : "\n";
  };

  const texts = (root = ofDocument("body")) => {
    const [whole, core] = [[], []];
    const walk = (node, isCore, keepsLines) => {
      if (node instanceof Text) {
        whole.push(keepsLines ? node.nodeValue : node.nodeValue.replaceAll("\n", " "));
        if (isCore) core.push(node.nodeValue.trim());
        return;
      }
      if (!(node instanceof Element) || kit.unread.has(node)) return;
      const name = node.localName;
      if (NOT_TEXT.has(name)) return void whole.push(name === "iframe" ? "\n" : "");
      const style = getComputedStyle(node);
      const gap = gapAround(node, style);
      const isSecondLink = name === "a" && node.previousSibling?.localName === "a";
      whole.push(gap || (isSecondLink || (name === "sup" && /^\d/.test(node.textContent)) ? " " : ""));
      const inner = [isCore && name !== "header" && name !== "footer", /^(pre|break)/.test(style.whiteSpace)];
      // A shadow root takes the place of its host's children, which show only through its slots.
      const slotted = name === "slot" ? (node.assignedNodes?.() ?? []) : [];
      for (const child of slotted) walk(child, ...inner);
      if (!slotted.length) for (let child = (shadowOf(node) ?? node).firstChild; child; child = child.nextSibling) walk(child, ...inner);
      whole.push(gap);
    };
    if (root) walk(root, true, false);
    const lines = whole.join("").split("\n").map((it) => it.replace(/\s+/g, " ").trim());
    return [lines, core].map((it) => it.filter(Boolean).join("\n").slice(0, MAX_TEXT));
  };

  const refreshes = () =>
    [...document.querySelectorAll("meta[http-equiv=refresh i]")].flatMap((meta) => {
      const found = meta.content.match(/^\s*([\d.]+)(?:$|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(?:(["'])(.*)\2|["']?(.*)))/is);
      return found ? [{ seconds: parseInt(found[1]) || 0, url: asLink(found[3] ?? found[4] ?? "") }] : [];
    });

  // A reader without scripts is offered those in a <noscript>, which here holds only its source.
  const anchors = () => {
    const found = select("a,area");
    try {
      const source = select("noscript").map((it) => it.textContent).filter((it) => /<a/i.test(it));
      if (source.length) return [...found, ...new DOMParser().parseFromString(source.join(""), "text/html").links];
    } catch {} // A page may allow only trusted markup to be parsed.
    return found;
  };

  // A router that has taken the fragment names a place on its page in some other way.
  const withoutHeading = (link) => {
    const [, route, heading] = link.match(/^([^#]*#!?\/[^?#]*)(?:\?\w+=|#)([^&#]+)$/) ?? [];
    const isHere = route && document.URL.replace(/(#[^?#]*).*/, "$1") === route;
    return isHere && document.getElementById(new URLSearchParams(`=${heading}`).get("")) ? route : link;
  };

  // A long list keeps only the rows that are in view, so links are gathered all along.
  const gathered = new Set();
  const resolved = new Set();
  const newLinks = (selectors) => {
    const found = selectors.length
      ? selectors.flatMap(([selector, name]) => select(selector).map((it) => it.getAttribute(name)))
      : anchors().map((it) => it.getAttribute("href") ?? it.getAttributeNS(XLINK, "href"));
    const base = document.baseURI;
    const unknown = [...new Set(found)].filter((it) => it !== null && !resolved.has(`${base} ${it}`));
    for (const href of unknown) resolved.add(`${base} ${href}`);
    const fresh = [...new Set([...unknown.map(asLink).map(withoutHeading), ...popups])].filter((it) => !gathered.has(it));
    for (const link of fresh) gathered.add(link);
    return fresh;
  };
  const links = (selectors) => (newLinks(selectors), [...gathered, ...refreshes().map((it) => it.url)]);

  // What another screen, or a reader who scrolls or presses play, would load.
  const variants = () => {
    const urls = [];
    for (const element of select("img,source,video,audio,track,embed,object,link[rel~=icon i],link[rel~=stylesheet i]")) {
      urls.push(...["src", "data-src", "poster", "href", "data"].map((name) => element.getAttribute(name)));
      for (const name of ["srcset", "data-srcset"]) {
        const candidates = (element.getAttribute(name) ?? "").matchAll(/[\s,]*(\S+)(?:(?<=,)|[^,]*)/g);
        urls.push(...[...candidates].map((it) => it[1].replace(/,+$/, "")));
      }
    }
    const fetchable = urls.filter((it) => it && !it.startsWith("data:")).map(absolute).filter(Boolean);
    // Scripts keep a picture's larger or later version in attributes of their own.
    const guesses = [];
    for (const element of isScripted() ? select("*") : []) {
      for (const name of element.getAttributeNames()) {
        if (name.startsWith("data-") && MEDIA_FILE.test(element.getAttribute(name))) guesses.push(element.getAttribute(name));
      }
    }
    return { urls: fetchable, guesses, base: document.baseURI, css: select("style").map((it) => it.textContent) };
  };

  const summary = ([shown, coreText] = texts()) => ({
    title: ofDocument("title"),
    blank: location.href === "about:blank",
    text: shown,
    coreText,
    isCut: shown.length >= MAX_TEXT,
    hasBody: !!ofDocument("body"),
    isParsed: ofDocument("readyState") !== "loading",
    ...kit.noticed(),
    refreshes: refreshes(),
    media: __crawlyard.mediaCounts(),
    // Whether it could still do something once it is left alone.
    lively: isScripted() || !!document.querySelector("meta[http-equiv=refresh i],iframe,frame,video,audio,object,embed"),
  });

  // It blinks, so two screenshots of one page would differ. An animation leaves the markup as it is.
  const hideCaret = () => {
    let focused = ofDocument("activeElement");
    while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
    if (focused?.matches(":read-write")) focused.animate({ caretColor: "transparent" }, { fill: "forwards" });
  };

  Object.assign(kit, { gapAround, linkCount: () => gathered.size, newLinks, texts });
  Object.assign(__crawlyard, { summary, links, variants, hideCaret });
})();
