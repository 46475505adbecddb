// Runs in every frame before the page's own scripts. It watches for work that is still to come,
// and does the reading and scrolling that the worker asks for.
(() => {
  // Pages declare globals of their own with these names.
  const { setTimeout, clearTimeout, requestAnimationFrame, getComputedStyle, performance } = window;
  const { Document, DOMParser, Element, Event, EventTarget, MutationObserver, Promise, Reflect, Set, Text, URL } = window;
  const SHORT = 3000; // A timer, or a chain of them, that is due later than this is not waited for.
  const SOON = 10000; // But on a page with little to read, one that may take the reader away is.
  const LITTLE_TEXT = 500;
  const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign)\b|\.submit\(/;
  const LONGEST_CHAIN = 12;
  const STALLED = 2000;
  const MAX_DIALOGS = 1000; // A script that opens so many is asking until it gets the answer that it wants.
  const MAX_TEXT = 4e6;
  const MAX_MARKUP = 8e6;
  const NOT_TEXT = new Set(["script", "style", "noscript", "template", "title", "iframe"]);
  const BETWEEN_WORDS = new Set("audio br button canvas embed iframe img input li object rt select svg textarea video".split(" "));
  const [XHTML, XLINK] = ["xhtml", "xlink"].map((it) => `http://www.w3.org/1999/${it}`);

  const pending = new Set();
  const leaving = new Set();
  let chain = { delay: 0, length: 0 };
  let changed = false;
  let scripted = false;
  let reactsToScroll = false;

  let onLoad = () => {};
  document.addEventListener("readystatechange", () => document.readyState === "complete" && setTimeout(onLoad));

  // An image or a form with the same name hides a property of the document.
  const ofDocument = (name) => Reflect.get(Document.prototype, name, document);

  // A sandbox without scripts still runs this file, but calls back no listener and no timer.
  let callsBack = false;
  const bell = new EventTarget();
  bell.addEventListener("ring", () => (callsBack = true));
  bell.dispatchEvent(new Event("ring"));

  // Once a departure has begun, the browser reads no more of the page. So it is cancelled first.
  const departures = [];
  let stays = false;
  let triedToPost = false;
  let isDecided = false;
  const navigation = window === top && window.navigation;
  if (navigation) {
    navigation.addEventListener("navigate", (event) => {
      const { url, sameDocument } = event.destination;
      const isReload = url.split("#")[0] === location.href.split("#")[0] && !event.formData;
      if (!stays || sameDocument || isReload || !event.cancelable || /^(about|blob):/.test(url)) return;
      event.preventDefault();
      leaving.clear();
      if (event.formData) triedToPost = true;
      // Within one script the last departure wins, and later scripts would not have run.
      else if (!isDecided) departures[0] = url;
      else if (departures.length < 100) departures.push(url);
      Promise.resolve().then(() => (isDecided = departures.length > 0));
    });
  }
  const stay = () => (stays = true);

  const wrap = (owner, name, traps) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], traps);
  };

  // Dismissed here, because the browser takes hundreds of real dialogs to notice an order to stop.
  let dialogs = 0;
  for (const [name, answer] of [["alert"], ["confirm", false], ["prompt", null]]) {
    wrap(window, name, {
      apply(native) {
        if (++dialogs < MAX_DIALOGS) return answer;
        if (dialogs === MAX_DIALOGS) native.call(window);
        throw "Too many dialogs";
      },
    });
  }

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, {
      apply(native, _, [callback, delay, ...rest]) {
        scripted = true;
        if (name === "setInterval") reactsToScroll = true; // It may be watching the position.
        const own = { delay: chain.delay + (Number(delay) || 0), length: chain.length + 1 };
        const awaited = own.delay <= SHORT && own.length <= LONGEST_CHAIN;
        const run = function (...values) {
          pending.delete(id);
          if (name === "setTimeout") leaving.delete(id);
          // Kept past this task, so that a timer set after an `await` joins the chain too.
          chain = own;
          setTimeout(() => (chain = { delay: 0, length: 0 }));
          return typeof callback === "function" ? callback.apply(this, values) : (0, eval)(callback);
        };
        const id = native.call(window, run, delay, ...rest);
        if (awaited) pending.add(id);
        if (own.delay <= SOON && (!awaited || name === "setInterval") && LEAVES.test(callback)) leaving.add(id);
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, { apply: (native, _, [id]) => (pending.delete(id), leaving.delete(id), native.call(window, id)) });
  }

  const waitFor = (promise) => {
    pending.add(promise);
    const done = () => pending.delete(promise);
    promise.then(done, done);
    return promise;
  };
  const within = (milliseconds, start) =>
    new Promise((resolve) => {
      if (!callsBack) return resolve();
      const timer = setTimeout(resolve, milliseconds);
      start(() => resolve(clearTimeout(timer)));
    });

  for (const name of ["json", "text", "blob", "arrayBuffer", "bytes"]) {
    wrap(Response.prototype, name, { apply: (...call) => waitFor(Reflect.apply(...call)) });
  }
  // A worker's own timers cannot be seen from here, so its first message is waited for.
  wrap(window, "Worker", {
    construct(...call) {
      const worker = Reflect.construct(...call);
      waitFor(within(SHORT, (done) => ["message", "error"].forEach((it) => worker.addEventListener(it, done))));
      return worker;
    },
  });
  wrap(window, "IntersectionObserver", {
    construct: (...call) => ((reactsToScroll = true), Reflect.construct(...call)),
  });
  wrap(EventTarget.prototype, "addEventListener", {
    apply(native, target, values) {
      scripted = true;
      if (target === navigation && values[0] === "navigate") stays = false; // The page routes by itself.
      if (values[0] === "scroll" || values[0] === "scrollend") reactsToScroll = true;
      return Reflect.apply(native, target, values);
    },
  });

  const roots = function* (root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
  };
  const select = (selector) => [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);
  const absolute = (reference) => URL.parse(reference, document.baseURI)?.href;
  const isScripted = () => (scripted ||= !!document.querySelector("script,[onload],[onerror]"));

  // After `stop()`, or an `open()` that is never closed, a document never completes.
  let grown = { size: -1, at: 0 };
  const hasStalled = () => {
    const size = ofDocument("all").length;
    if (size !== grown.size) grown = { size, at: performance.now() };
    return performance.now() - grown.at > STALLED;
  };

  let observer;
  const probe = async () => {
    if (document.readyState !== "complete") {
      await within(250, (done) => (onLoad = done));
    }
    const loaded = document.readyState === "complete";
    if (loaded && isScripted()) {
      if (!observer) {
        observer = new MutationObserver(() => (changed = true));
        observer.observe(document, { subtree: true, childList: true, characterData: true });
      }
      changed = false;
      // Observers run after a frame is drawn, and what they start shows in the next.
      await within(250, (done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))));
    }
    if (loaded) document.documentElement?.getBoundingClientRect(); // Layout asks for fonts and backgrounds.
    const mayLeave = leaving.size > 0 && performance.now() < SOON + SHORT && texts()[1].length < LITTLE_TEXT;
    const waiting = pending.size > 0 || mayLeave || (loaded && document.fonts.status === "loading");
    return { loaded, stalled: !loaded && hasStalled(), changed, waiting };
  };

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

  const texts = () => {
    const [whole, core] = [[], []];
    const walk = (node, isCore, keepsLines) => {
      if (node instanceof Text) {
        whole.push(keepsLines ? node.nodeValue : node.nodeValue.replaceAll("\n", " "));
        if (isCore) core.push(node.nodeValue.trim());
        return;
      }
      if (!(node instanceof Element)) return;
      const name = node.localName;
      if (NOT_TEXT.has(name)) return void whole.push(name === "iframe" ? "\n" : "");
      const style = getComputedStyle(node);
      const gap = gapAround(node, style);
      const isSecondLink = name === "a" && node.previousSibling?.localName === "a";
      whole.push(gap || (isSecondLink || (name === "sup" && /^\d/.test(node.textContent)) ? " " : ""));
      const inner = [isCore && name !== "header" && name !== "footer", /^(pre|break)/.test(style.whiteSpace)];
      for (const parent of [node.shadowRoot, node]) {
        for (let child = parent?.firstChild; child; child = child.nextSibling) walk(child, ...inner);
      }
      whole.push(gap);
    };
    if (ofDocument("body")) walk(ofDocument("body"), true, false);
    const lines = whole.join("").split("\n").map((it) => it.replace(/\s+/g, " ").trim());
    return [lines, core].map((it) => it.filter(Boolean).join("\n").slice(0, MAX_TEXT));
  };

  // An anchor knows the page's encoding, which goes into a link's query.
  const asLink = (href) => Object.assign(document.createElementNS(XHTML, "a"), { href }).href;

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

  const links = (selectors) => {
    const found = selectors.length
      ? selectors.flatMap(([selector, name]) => select(selector).map((it) => it.getAttribute(name)))
      : anchors().map((it) => it.getAttribute("href") ?? it.getAttributeNS(XLINK, "href"));
    return [...new Set(found)].filter((it) => it !== null).map(asLink).concat(refreshes().map((it) => it.url));
  };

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
    return { urls: fetchable, base: document.baseURI, css: select("style").map((it) => it.textContent) };
  };

  // Returns whether anything moved or began to load.
  const scroll = () => {
    // The browser itself holds these back, and no listener gives them away.
    const lazy = select("iframe[loading=lazy i],img[loading=lazy i]");
    for (const element of lazy) element.setAttribute("loading", "eager");
    if (lazy.length > 0) return true;
    if (!(reactsToScroll || window.onscroll || document.querySelector("[onscroll]"))) return false;
    const step = (element) => {
      const before = element.scrollTop;
      element.scrollBy({ top: Math.min(element.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      return element.scrollTop > before;
    };
    const isPane = (it) =>
      it.clientHeight > innerHeight / 4 &&
      it.scrollHeight > it.clientHeight &&
      /auto|scroll/.test(getComputedStyle(it).overflowY);
    return (document.scrollingElement && step(document.scrollingElement)) || select("*").filter(isPane).some(step);
  };

  const play = () => {
    const media = select("video,audio");
    for (const element of media) {
      element.muted = true;
      waitFor(within(SHORT, (done) => element.play().then(done, done)));
    }
    return media.length > 0;
  };

  const summary = ([shown, coreText] = texts()) => ({
    title: ofDocument("title"),
    blank: location.href === "about:blank",
    text: shown,
    coreText,
    isCut: shown.length >= MAX_TEXT,
    hasBody: !!ofDocument("body"),
    isParsed: ofDocument("readyState") !== "loading",
    departures,
    triedToPost,
    refreshes: refreshes(),
    // Whether it could still do something once it is left alone.
    lively: isScripted() || !!document.querySelector("meta[http-equiv=refresh i],iframe,frame,video,audio,object,embed"),
  });

  const markup = () => `<!doctype html>${ofDocument("documentElement")?.outerHTML ?? ""}`.slice(0, MAX_MARKUP);

  // With what its shadow roots hold, for reading and not for showing.
  const contents = () => {
    const shadows = [...roots()].slice(1).map((root) => root.innerHTML);
    return { url: document.baseURI, markup: (markup() + shadows.join("")).slice(0, MAX_MARKUP) };
  };

  Object.defineProperty(window, "__crawlyard", { value: { stay, probe, summary, markup, contents, links, variants, scroll, play } });
})();
