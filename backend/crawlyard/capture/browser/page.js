// Runs in every frame before the page's own scripts. It watches for work that is still to come,
// and does the reading and scrolling that the worker asks for. The scripts that follow it, such as
// clicks.js, build on its `kit`.
(() => {
  // Pages declare globals of their own with these names.
  const { setTimeout, clearTimeout, requestAnimationFrame, getComputedStyle, performance } = window;
  const { Document, DOMParser, Element, Event, EventTarget, MutationObserver, Map, Promise, Reflect, Set, Text, URL, WeakMap, WeakSet } = window;
  const SHORT = 3000; // A timer, or a chain of them, that is due later than this is not waited for.
  const SOON = 10000; // But on a page with little to read, one that may take the reader away is.
  const LITTLE_TEXT = 500;
  const LEAVES = /\blocation(\.href)?\s*=[^=]|\blocation\.(replace|assign)\b|\.submit\(/;
  const LONGEST_CHAIN = 12;
  const STALLED = 2000;
  const LONG_FILM = 5; // Seconds. A shorter one may be an intro, after which the content appears.
  const MAX_DIALOGS = 1000; // A script that opens so many is asking until it gets the answer that it wants.
  const MAX_TEXT = 4e6;
  const MAX_MARKUP = 8e6;
  const MAX_LINKS = 100000;
  const MEDIA_FILE = /^[^\s"'<>{]+\.(avif|gif|jpe?g|png|svg|webp|mp3|mp4|webm)(\?[^\s"'<>]*)?$/i;
  const NOT_TEXT = new Set(["script", "style", "noscript", "template", "title", "iframe"]);
  const BETWEEN_WORDS = new Set("audio br button canvas embed iframe img input li object rt select svg textarea video".split(" "));
  const [XHTML, XLINK] = ["xhtml", "xlink"].map((it) => `http://www.w3.org/1999/${it}`);

  const pending = new Map(); // Timers and promises, each with the delay after which it is due.
  const leaving = new Set();
  let chain = { delay: 0, length: 0 };
  let changed = false;
  let scripted = false;
  let reactsToScroll = false;
  let readsPixelRatio = false;
  const kit = {
    patience: SHORT, // Between clicks, only timers that are due sooner are waited for.
    onNavigate: null, // While it is set, it decides on departures.
    routesItself: false,
    listened: new WeakMap(), // For each target, the types of event that it listens for.
    unread: new WeakSet(), // Elements whose words are no part of the page.
  };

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
  const { navigation } = window;
  if (navigation) {
    navigation.addEventListener("navigate", (event) => {
      if (kit.onNavigate) return kit.onNavigate(event);
      const { url, sameDocument } = event.destination;
      const isReload = url.split("#")[0] === location.href.split("#")[0] && !event.formData;
      if (!stays || kit.routesItself || sameDocument || isReload || !event.cancelable || /^(about|blob):/.test(url)) return;
      event.preventDefault();
      leaving.clear();
      if (event.formData) triedToPost = true;
      // Within one script the last departure wins, and later scripts would not have run.
      else if (!isDecided) departures[0] = url;
      else if (departures.length < 100) departures.push(url);
      Promise.resolve().then(() => (isDecided = departures.length > 0));
    });
  }
  const stay = () => (stays = window === top);

  const wrap = (owner, name, traps) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], traps);
  };

  const wrapGetter = (owner, name, get) => {
    const native = owner && Object.getOwnPropertyDescriptor(owner, name);
    if (native?.get) Object.defineProperty(owner, name, { ...native, get: new Proxy(native.get, { apply: get }) });
  };
  wrapGetter(window, "devicePixelRatio", (...call) => ((readsPixelRatio = true), Reflect.apply(...call)));

  // The browser opens no pop-up, so its address is kept as a link.
  const popups = new Set();
  wrap(window, "open", {
    apply(native, _, values) {
      const [url, target] = values;
      if (/^_(self|top|parent)$/.test(target) || (target && window.frames[target]?.window)) {
        return native.apply(window, values);
      }
      const note = (it) => it && popups.size < 1000 && popups.add(asLink(String(it)));
      note(url);
      if (url) return null;
      const place = Object.defineProperty({ assign: note, replace: note }, "href", { set: note });
      return Object.defineProperty({ focus() {}, close() {} }, "location", { get: () => place, set: note });
    },
  });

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
        if (awaited) pending.set(id, own.delay);
        if (own.delay <= SOON && (!awaited || name === "setInterval") && LEAVES.test(callback)) leaving.add(id);
        return id;
      },
    });
  }
  for (const name of ["clearTimeout", "clearInterval"]) {
    wrap(window, name, { apply: (native, _, [id]) => (pending.delete(id), leaving.delete(id), native.call(window, id)) });
  }

  const waitFor = (promise) => {
    pending.set(promise, 0);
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
  const onScroll = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onscroll");
  wrap(onScroll, "set", { apply: (...call) => ((reactsToScroll = true), Reflect.apply(...call)) });
  Object.defineProperty(HTMLElement.prototype, "onscroll", onScroll);
  wrap(window, "IntersectionObserver", {
    construct: (...call) => ((reactsToScroll = true), Reflect.construct(...call)),
  });
  kit.listenUnseen = Function.prototype.call.bind(EventTarget.prototype.addEventListener);
  wrap(EventTarget.prototype, "addEventListener", {
    apply(native, target, values) {
      scripted = true;
      const owner = target ?? window;
      if (owner === navigation && values[0] === "navigate") kit.routesItself = true;
      if (owner instanceof EventTarget) kit.listened.set(owner, (kit.listened.get(owner) ?? new Set()).add(values[0]));
      if (values[0] === "scroll" || values[0] === "scrollend") reactsToScroll = true;
      return Reflect.apply(native, target, values);
    },
  });

  // As in replay, a page that is refused its service worker does not wait for it.
  const workers = window.ServiceWorkerContainer?.prototype;
  let onRefusal;
  const refusal = new Promise((resolve) => (onRefusal = () => resolve({ unregister() {} })));
  let hasRegistered = false;
  wrapGetter(workers, "ready", (...call) => {
    if (!stays) return Reflect.apply(...call);
    const ready = Promise.race([Reflect.apply(...call), refusal]);
    if (hasRegistered) waitFor(within(SHORT, (done) => ready.then(done)));
    return ready;
  });
  wrap(workers, "register", {
    apply(...call) {
      const registering = Reflect.apply(...call);
      hasRegistered = true;
      const untilActive = (done) => ({ installing, waiting }) => {
        const worker = installing ?? waiting;
        if (!worker) return done();
        worker.addEventListener("statechange", () => /^(activated|redundant)$/.test(worker.state) && done());
      };
      if (stays) waitFor(within(SOON, (done) => registering.then(untilActive(done), () => done(onRefusal()))));
      return registering;
    },
  });

  const closedRoots = new WeakMap();
  wrap(Element.prototype, "attachShadow", {
    apply(native, host, values) {
      const root = Reflect.apply(native, host, values);
      if (root.mode === "closed") closedRoots.set(host, root);
      return root;
    },
  });
  const roots = function* (root = document) {
    yield root;
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot ?? closedRoots.get(element);
      if (inner) yield* roots(inner);
    }
  };
  const select = (selector) => [...roots()].flatMap((root) => [...root.querySelectorAll(selector)]);
  const absolute = (reference) => URL.parse(reference, document.baseURI)?.href;
  const isScripted = () => (scripted ||= !!document.querySelector("script,[onload],[onerror],[onclick],[onchange],[onmousedown],[onmouseover],[ontoggle],[href^='javascript:' i]"));

  // After `stop()`, or an `open()` that is never closed, a document never completes.
  let grown = { size: -1, at: 0 };
  const hasStalled = () => {
    const size = ofDocument("all").length;
    if (size !== grown.size) grown = { size, at: performance.now() };
    return performance.now() - grown.at > STALLED;
  };

  // A player sets timers for as long as it plays, so its page would never come to rest.
  let hasPlayer = false;
  wrap(window.MediaSource?.prototype, "addSourceBuffer", { apply: (...call) => ((hasPlayer = true), Reflect.apply(...call)) });
  kit.listenUnseen(window, "playing", () => (hasPlayer = true), true);
  const pausePlayers = () => {
    for (const it of hasPlayer && !kit.isTryingMedia?.() ? select("video,audio") : []) {
      if (it.played.length && (it.duration > LONG_FILM || it.currentSrc.startsWith("blob:"))) it.pause();
    }
  };

  const isDue = () => [...pending.values()].some((it) => it <= kit.patience);

  let observer;
  const probe = async () => {
    pausePlayers();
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
    const waiting = isDue() || mayLeave || (loaded && document.fonts.status === "loading");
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
      for (const parent of [node.shadowRoot, node]) {
        for (let child = parent?.firstChild; child; child = child.nextSibling) walk(child, ...inner);
      }
      whole.push(gap);
    };
    if (root) walk(root, true, false);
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

  // The browser itself holds these back, and no listener gives them away.
  const loadLazy = () => {
    const lazy = select("iframe[loading=lazy i],img[loading=lazy i]");
    for (const element of lazy) element.setAttribute("loading", "eager");
    return lazy.length > 0;
  };
  const watchesScrolling = () => !!(reactsToScroll || window.onscroll || document.querySelector("[onscroll]"));

  const hasOwnListener = (element) => kit.listened.get(element)?.has("scroll") || element.onscroll;
  let hasScrolledPane = false;

  // Returns whether anything moved or began to load.
  const scroll = (selectors = []) => {
    if (loadLazy()) return true;
    if (!watchesScrolling()) return false;
    if (gathered.size < MAX_LINKS) newLinks(selectors);
    const step = (element) => {
      const before = element.scrollTop;
      element.scrollBy({ top: Math.min(element.clientHeight, innerHeight) * 0.9, behavior: "instant" });
      return element.scrollTop > before;
    };
    const isPane = (it) =>
      it.clientHeight > (hasOwnListener(it) ? 100 : innerHeight / 4) &&
      it.scrollHeight > it.clientHeight &&
      /auto|scroll/.test(getComputedStyle(it).overflowY);
    const isStrip = (it) =>
      it.clientHeight > 100 &&
      it.scrollWidth > it.clientWidth &&
      /auto|scroll/.test(getComputedStyle(it).overflowX) &&
      (hasOwnListener(it) || it.querySelector("img"));
    const stepAcross = (element) => {
      const before = element.scrollLeft;
      element.scrollBy({ left: element.clientWidth * 0.9, behavior: "instant" });
      return element.scrollLeft > before;
    };
    // What watches a pane's rows often sees them only while the pane is on the screen.
    const inView = (move) => (pane) => move(pane) && (pane.scrollIntoView({ block: "nearest", behavior: "instant" }), true);
    if (!hasScrolledPane && document.scrollingElement && step(document.scrollingElement)) return true;
    const all = select("*");
    const hasMoved = all.filter(isPane).some(inView(step)) || all.filter(isStrip).some(inView(stepAcross));
    const wasInPane = hasScrolledPane;
    hasScrolledPane = hasMoved;
    return hasMoved || (wasInPane && !!document.scrollingElement && step(document.scrollingElement));
  };

  const played = new WeakSet();
  const play = () => {
    const media = select("video,audio").filter((it) => !played.has(it));
    for (const element of media) {
      played.add(element);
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
    readsPixelRatio,
    media: __crawlyard.mediaCounts(),
    // Whether it could still do something once it is left alone.
    lively: isScripted() || !!document.querySelector("meta[http-equiv=refresh i],iframe,frame,video,audio,object,embed"),
  });

  const markup = () => {
    let whole = ofDocument("documentElement")?.outerHTML ?? "";
    for (const element of kit.dismissed ?? []) whole = whole.replace(element.outerHTML, "");
    return `<!doctype html>${whole}`.slice(0, MAX_MARKUP);
  };

  // With what its shadow roots hold, for reading and not for showing.
  const contents = () => {
    const shadows = [...roots()].slice(1).map((root) => root.innerHTML);
    return { url: document.baseURI, markup: (markup() + shadows.join("")).slice(0, MAX_MARKUP) };
  };

  // Settles once the browser has drawn what a script has just done.
  const drawn = () => within(250, (done) => requestAnimationFrame(() => setTimeout(done)));
  const sleep = (milliseconds) => within(milliseconds, () => {});

  Object.assign(kit, { asLink, drawn, isDue, isScripted, loadLazy, newLinks, popups, roots, select, sleep, texts, watchesScrolling, within, wrap });
  Object.defineProperty(window, "__crawlyard", {
    value: { kit, stay, probe, summary, markup, contents, links, variants, scroll, play },
  });
})();
