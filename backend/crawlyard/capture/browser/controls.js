// Finds what a reader could click, hover over, choose from or zoom into. It goes by what elements
// are and by what listens to them, and knows no library.
(() => {
  const { kit } = __crawlyard;
  const { Element, getComputedStyle, HTMLFormElement, Map, Node, Set, URL } = window;
  const PRESSES = ["click", "mousedown", "mouseup", "pointerdown", "pointerup"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter", "pointerover"];
  const CHANGES = ["change", "input"];
  const OPENS = "summary,[role=tab],[aria-expanded],[aria-haspopup]:not([aria-haspopup=false])";
  const DECLARED = `${OPENS},button,input[type=button],[role=button],[role^=menuitem],[role=option],[role=treeitem],[role=link],[aria-controls]`;
  const KEEPS_STATE = `${OPENS},[aria-pressed],[aria-selected],[aria-checked],input,label,select`;
  const SUBMITS = "form button:not([type=button i]),button[form]:not([type=button i])";
  const TO_FILL_IN = "textarea,input:not([type=hidden i],[type=submit i])";
  const NEVER = ":disabled,[aria-disabled=true],[download],[data-method],[data-turbo-method],[data-confirm],[type=reset i],textarea,video,audio,option,form,html,body,[contenteditable]";
  const FURNITURE = "nav,[role=navigation],[role=banner],[role=contentinfo],:is(header,footer):not(main *,article *,section *)";
  const MEDIA_LINK = /\.(avif|gif|jpe?g|png|svg|webp|mp3|mp4|webm|m3u8|mpd)$/i;
  const NAMED_A_CONTROL = /(^|[^a-z])(btn|button|tab|toggle|toggler|trigger|more|next|thumb|thumbnail|expand)($|\s)/i;
  const SAYS_MORE = /^((load|show|see|view|read) (more|all|older)|more|next)\b.{0,20}$/i;
  const CLOSES = /^([×✕✖x]|(go )?back( to .*)?|((show|see|read|view) )?(less|fewer)|(close|hide|collapse|schließen|fermer|cerrar)\b.*)$/i;
  const GOES_ON = /(^|[^a-z])(next|older|more|weiter|suivante?|siguiente|volgende|próxim[oa]|avanti|successiv[oa]|nästa|następn[ya]|далее)($|[^a-z])|^(次|下一)|^[›→>❯▶]$/i;
  const JUMPS = /^(first|last|today|«|»)( page)?$|\bsort/i;
  const GOES_BACK = /(^|[^a-z])(prev|previous|newer|zurück|earlier|précédente?|anterior|vorige|precedente|föregående|poprzedni|zoom.?out)($|[^a-z])|^(前へ|前の|上一)|^[‹«←<❮◀−-]$/i;
  const PLAYS = /(^|[^a-z])play($|[^a-z])|[▶►]/i;
  const ABOUT_CONSENT = /cookie|consent|einwillig|zustimm|terms of|privacy/i;
  const SETS_A_PREFERENCE = /(^|[^a-z])(lang|language|locale|currency)($|[^a-z])/i;
  const SHOWS_THE_CHOICE = /^(go|show|view|open|jump|filter|search|los|anzeigen|voir|afficher|ver|ir|vai|[→›»>])[!\s]*$/i;
  const CHOOSES_A_VIEW = /sort|order|filter|page|jump|nav|archive|year|month|categor|version|view/i;
  const SETTINGS = "input[type=radio],input[type=checkbox],[role=switch],[role$=checkbox],[role$=radio],[aria-pressed]";
  const ANSWERS = /^(yes|no|oui|non|ja|nein|nee|nej|s[ií]|sì|sim|não|tak|nie|да|нет|はい|いいえ|是|否|helpful|report( (abuse|this.*|ad|post|comment))?)[\s(\d)!.]*$/i;
  const DESTROYS = new Set(["delete", "remove", "erase", "unsubscribe", "logout", "signout"]);
  const ALSO_IN_TITLES = /^(star|flag|mark|print|install|add|copy|share|rate|register|clear|pause|pin|lock)$/;
  const AFTER_A_VERB = /^(this|it|to|as|all|now|me|my|item|link|code|page|one)$/;
  const LARGE = 300; // Elements. A listener on something larger serves what is inside it.
  const MANY_EVENTS = 25; // What listens for more is a framework's root, and a click on it closes menus.

  // Frameworks that listen at the root leave each handler on its element, in a property.
  const handlersOn = (element) =>
    Object.keys(element).flatMap((key) => (/props/i.test(key) ? Object.keys(element[key] ?? {}) : [key]));
  const listens = (target, types) => types.some((it) => kit.listened.get(target)?.has(it) || target[`on${it}`]);
  const handles = (element, types) =>
    listens(element, types) ||
    handlersOn(element).some((key) => types.includes(key.replace(/^(on|\W+|_+)/, "").toLowerCase()));
  const isDeaf = (it) =>
    !kit.listened.has(it) &&
    !(it.onclick || it.onmousedown || it.onmouseup || it.onpointerdown || it.onpointerup || it.onwheel || it.onmousewheel) &&
    !(it.onmouseenter || it.onmouseover || it.onpointerenter || it.onpointerover) &&
    !Object.keys(it).length;
  // Replay swaps the document for a stand-in wherever a script asks for a parent.
  const parentNodeOf = Object.getOwnPropertyDescriptor(Node.prototype, "parentNode").get;
  const parentOf = (node) => (node === window ? null : ((node instanceof HTMLFormElement ? null : node.assignedSlot) ?? parentNodeOf.call(node))) ?? node.host ?? (node === document ? window : null);
  const isHeard = (node, types, known) => {
    if (!node) return false;
    if (!known.has(node)) known.set(node, listens(node, types) || isHeard(parentOf(node), types, known));
    return known.get(node);
  };

  const tidy = (text) => (text ?? "").slice(0, 400).replace(/\s+/g, " ").trim().slice(0, 80);
  const namesOf = (element) => `${element.getAttribute("id") ?? ""} ${element.getAttribute("class") ?? ""}`;
  const labelOf = (element) =>
    tidy(element.getAttribute("aria-label")) ||
    (element.localName === "select" ? tidy(element.getAttribute("name")) : tidy(element.textContent)) ||
    tidy(element.getRootNode().host?.textContent) ||
    tidy(element.labels?.[0]?.textContent) ||
    tidy(["title", "alt", "value"].map((it) => element.getAttribute(it)).find(Boolean)) ||
    tidy(element.querySelector("[alt]")?.getAttribute("alt"));
  const wordsOf = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").match(/[\p{L}\p{N}]+|\p{Extended_Pictographic}/gu) ?? [];

  const isShown = (element) =>
    element.checkVisibility({ visibilityProperty: true }) ||
    // Styles alone may show a card's button or open a menu, and no script can hover over those.
    (element.localName === "button" && !element.hidden && !/\b(more|older|next)\b/i.test(element.textContent) && !!element.parentElement?.checkVisibility({ visibilityProperty: true })) ||
    !!element.parentElement?.closest("li")?.parentElement?.closest("li")?.checkVisibility();

  const isNear = (element, pattern, longest) => {
    for (let it = element, steps = 0; it && it !== document.body && steps < 4; it = it.parentElement, steps++) {
      const words = longest && it.childElementCount < 20 && it.textContent.length < longest ? it.textContent : "";
      if (pattern.test(`${namesOf(it)} ${it.getAttribute("name") ?? ""} ${words}`)) return true;
    }
    return false;
  };

  // Whether its words, its tooltip or its icon say that it changes something.
  const mayAct = (element, kind, label, rules) => {
    if (rules.keepsOffConsent && !element.matches(OPENS) && isNear(element, ABOUT_CONSENT, 600)) return true;
    if (rules.hasSession && isNear(element, SETS_A_PREFERENCE, 0)) return true; // The server would keep it for later pages.
    if (rules.isLoggedIn && (element.matches(SETTINGS) || /^close \w+$/i.test(label) && !/ (dialog|menu|window|gallery|panel|modal)$/i.test(label))) return true;
    if (kind === "choice" || kind === "slider") return rules.isLoggedIn && !isNear(element, CHOOSES_A_VIEW, 0);
    const words = wordsOf(label);
    const says = (some, among) => some.some((it, at) => among.has(it) || among.has(it + some[at + 1]));
    // A question or a headline may name any action, and still only opens its text.
    const isHeading = element.matches("summary,[role=tab]") || (kind === "link" && words.length > 3) || (element.matches("[aria-expanded]") && words.length > 2);
    if (isHeading) return false;
    if (kind !== "link" && ANSWERS.test(label)) return true; // It answers a poll, or confirms something.
    const tips = ["title", "alt"].flatMap((name) => [element, ...element.querySelectorAll(`[${name}]`)].map((it) => wordsOf(it.getAttribute(name) ?? "").slice(0, 2)));
    const icons = [element, ...element.querySelectorAll("i,span,svg,use")].slice(0, 5).map((it) => `${namesOf(it)} ${it.localName === "use" ? it.getAttribute("href") : ""}`);
    const isSentence = words.length > 4;
    const isTitle = words.filter((it) => /\p{L}/u.test(it)).length > 1 && !words.some((it) => AFTER_A_VERB.test(it));
    return (
      says(isSentence ? words.slice(0, 1) : isTitle ? words.filter((it) => !ALSO_IN_TITLES.test(it)) : words, rules.refused) ||
      (isSentence && words.length < 12 && says(words, DESTROYS) && element.matches("button,[role=button],a")) ||
      (kind !== "link" && tips.some((it) => says(it, rules.refused))) ||
      (kind !== "link" && label.replace(/[^\p{L}]/gu, "").length < 2 && !element.querySelector("img") && says(wordsOf(icons.join(" ")), rules.refused))
    );
  };

  const isZoomable = (element) =>
    handles(element, ["wheel", "mousewheel"]) &&
    element.clientWidth > 150 &&
    element.clientHeight > 100 &&
    element.querySelectorAll("p").length < 5 &&
    (element.localName === "canvas" || !!element.querySelector("canvas,img"));

  // What an anchor is: a `link` to an address, a `button` in disguise, or nothing to click.
  const anchorKind = (anchor, heard) => {
    const href = anchor.getAttribute("href").trim();
    if (/^javascript:/i.test(href)) return "button";
    const url = URL.parse(anchor.href);
    if (!url || !/^https?:$/.test(url.protocol)) return null;
    const here = new URL(document.URL);
    if (url.href.split("#")[0] === here.href.split("#")[0] || href.startsWith("#")) {
      if (/^#!?\//.test(url.hash) || !(href === "" || href.includes("#"))) return null; // It is a page.
      const target = url.hash.length > 1 && (document.getElementById(url.hash.slice(1)) ?? document.getElementsByName(url.hash.slice(1))[0]);
      const opens = anchor.matches(DECLARED) || (target ? !target.checkVisibility() : heard() || listens(window, ["hashchange", "popstate"]));
      return opens ? "button" : null;
    }
    if (!heard() && !kit.routesItself) return null;
    if (MEDIA_LINK.test(url.pathname)) return "link";
    if (url.origin !== here.origin) return handles(anchor, PRESSES) && !anchor.target ? "link" : null;
    return anchor.target === "_blank" ? null : "link";
  };

  // A form that goes by GET, and has nothing to type into, is a link or a filter in all but name.
  const attributeOf = (element, name) => element && Element.prototype.getAttribute.call(element, name);
  const onlyAsks = (form, button) =>
    !/post|dialog/i.test(attributeOf(button, "formmethod") ?? attributeOf(form, "method")) &&
    !attributeOf(form, "target") &&
    !attributeOf(button, "formtarget") &&
    !Element.prototype.querySelector.call(form, button ? `select,${TO_FILL_IN}` : TO_FILL_IN);

  // jQuery listens at a root for the elements that match a selector, and tells which.
  let delegated = [];
  const delegatedSelectors = (elements) =>
    [document, ...elements.filter((it) => listens(it, ["click"]))].flatMap((node) => {
      const own = Object.keys(node).find((it) => /^jQuery\d+/.test(it) && node[it]?.events);
      const events = own ? node[own].events : window.jQuery?._data?.(node, "events");
      return [...(events?.click ?? [])].map((it) => it.selector).filter((it) => it && !/^(\*|a|div|body)$/.test(it));
    });
  const matchesSafely = (element, selector) => {
    try {
      return element.matches(selector);
    } catch {} // It has selectors of its own.
  };

  // The scripted button that shows what was chosen in a menu beside it.
  const goButtonOf = (select) => {
    const group = select.form ?? (select.closest("label") ?? select).parentElement;
    const fields = group ? [...Element.prototype.querySelectorAll.call(group, "button,select,textarea,input:not([type=hidden i])")] : [];
    const button = fields.length === 2 && !/post/i.test(attributeOf(select.form, "method")) && fields.find((it) => it !== select);
    return button && button.matches("button,[type=button i]") && handles(button, PRESSES) && SHOWS_THE_CHOICE.test(labelOf(button)) ? button : null;
  };

  const kindOf = (element, heard) => {
    const name = element.localName;
    if (name === "a" && element.hasAttribute("href")) return anchorKind(element, () => heard(element, PRESSES));
    if (name === "select") return heard(element, CHANGES) || goButtonOf(element) ? "choice" : null;
    if (name === "input" && element.type === "range") return heard(element, CHANGES) ? "slider" : null;
    if (element.matches("[role=slider]")) return heard(element, ["keydown"]) ? "slider" : null;
    if (name === "input" && element.type !== "button") {
      return /^(radio|checkbox)$/.test(element.type) && heard(element, [...CHANGES, "click"]) ? "switch" : null;
    }
    if (name === "label") return null;
    if (name === "summary") {
      const details = element.parentElement;
      const mayLoad = () => details.textContent.trim().length - element.textContent.trim().length < 30 || details.querySelector("img,iframe,video,button");
      return details && !details.open && (heard(details, ["toggle"]) || handles(element, PRESSES) || mayLoad()) ? "button" : null;
    }
    const isOwn = handles(element, PRESSES);
    if (element.matches(SUBMITS) && !isOwn && !element.matches(OPENS)) {
      return element.form && onlyAsks(element.form, element) && heard(element.form, ["submit"]) ? "button" : null;
    }
    if (element.matches(DECLARED)) return heard(element, [...PRESSES, ...HOVERS]) || element.popoverTargetElement ? "button" : null;
    if (isOwn) return "listener";
    if (handles(element, HOVERS)) return "hover";
    if (!heard(element, PRESSES)) return null;
    if (name === "a" && element.textContent.trim() && !element.hasAttribute("name")) return "button";
    if (delegated.some((it) => matchesSafely(element, it))) return "button";
    const parent = element.parentElement;
    if (getComputedStyle(element).cursor.match(/pointer|zoom-in/)) {
      return parent && getComputedStyle(parent).cursor === getComputedStyle(element).cursor ? null : "button";
    }
    const isNamed = element.childElementCount < 3 && NAMED_A_CONTROL.test(element.getAttribute("class") ?? "");
    const saysMore = !element.childElementCount && SAYS_MORE.test(tidy(element.textContent));
    return (isNamed || saysMore) && !element.closest("a[href],button") && !element.querySelector("a[href],button") ? "button" : null;
  };

  // The elements with their kinds. A wrapper that listens stands for its parts.
  const candidates = (selector) => {
    if (selector) return kit.select(selector).map((it) => [it, it.localName === "a" && /^[^#]/.test(it.getAttribute("href") ?? "") && /^http/.test(it.href) ? "link" : "button"]);
    const known = new Map();
    const heard = (element, types) => {
      const name = types === PRESSES ? "" : types.join();
      return isHeard(element, types, known.get(name) ?? known.set(name, new Map()).get(name));
    };
    const found = new Map();
    const zoomable = [];
    const all = kit.select("*");
    delegated = heard(document.body, PRESSES) || window.jQuery ? delegatedSelectors(all) : [];
    const declared = `${DECLARED},a,select,input,[role=slider]`;
    for (const element of all) {
      // A form's fields hide its own properties by their names.
      if (element instanceof HTMLFormElement || element.localName === "html" || element.localName === "body") continue;
      // Most elements are neither controls nor listened to, and this is the cheapest way to tell.
      if (isDeaf(element) && !element.matches(declared) && !heard(parentOf(element), PRESSES)) continue;
      const kind = kindOf(element, heard);
      if (kind) found.set(element, kind);
      if (isZoomable(element)) zoomable.push([element, "zoom"]);
    }
    const wrappers = new Set();
    for (const element of found.keys()) {
      for (let it = parentOf(element); it && !wrappers.has(it); it = parentOf(it)) wrappers.add(it);
    }
    const holdsOnlyControls = (element) => {
      const isInner = (it) => found.has(it) && !wrappers.has(it);
      const inner = [...element.querySelectorAll("*")].filter(isInner);
      return inner.length > 1 && inner.map((it) => it.textContent).join("").replace(/\s/g, "") === element.textContent.replace(/\s/g, "");
    };
    const parts = ([element, kind]) => {
      if (kind !== "listener" && kind !== "hover") return [[element, kind]];
      const size = element.getElementsByTagName("*").length;
      if (size > LARGE) return [];
      if (kind === "hover") return [[element, kind]];
      if (kit.listened.get(element)?.size > MANY_EVENTS) return [];
      if (wrappers.has(element) && (size > 20 || holdsOnlyControls(element))) return [];
      const inside = [...element.querySelectorAll("img,li,tr")].filter((it) => !found.has(it) && !wrappers.has(it) && !it.closest("a[href]"));
      const row = element.childElementCount > 1 && !wrappers.has(element) ? [...element.children].filter((it) => it.getAttributeNames().some((name) => name.startsWith("data-"))) : [];
      const many = inside.length > 1 ? inside : row.length > 1 ? row : [element];
      return many.map((it) => [it, "button"]);
    };
    const isInViewer = ([element]) => zoomable.some(([it]) => it === element || (it.contains(element) && element.matches("img,canvas")));
    return [...zoomable, ...[...found].flatMap(parts).filter((it) => !isInViewer(it))];
  };

  // The boxes of the videos that have loaded. Their tracks are archived without their menus.
  const players = () =>
    kit.select("video").filter((it) => it.readyState > 0 && !it.loop).map((video) => {
      const fits = (it) => it.clientHeight <= video.clientHeight * 1.3 + 60 && !it.querySelector("h1,h2,h3") && it !== document.body;
      let box = video;
      while (box.parentElement && fits(box.parentElement) && box.parentElement.clientWidth <= video.clientWidth + 20) box = box.parentElement;
      return box;
    });

  // Links that look the same, and that the same code listens to, do the same on any page of a site.
  const sortOfLink = (link, known) => {
    if (handles(link, PRESSES) || MEDIA_LINK.test(link.pathname) || delegated.some((it) => matchesSafely(link, it))) return null;
    const code = (it) => (it ? (known.get(it) ?? known.set(it, (kit.pressCode.get(it) ?? 0) + String(it.onclick ?? "").length + code(parentOf(it))).get(it)) : 0);
    const holder = link.parentElement?.closest("[class],[id]");
    const attributes = link.getAttributeNames().filter((it) => !/^(title|accesskey)$/.test(it));
    const folder = link.pathname?.match(/^\/[^/]*\//)?.[0];
    return ["plain", code(link), attributes, link.getAttribute("class"), holder?.getAttribute("class") ?? holder?.localName, folder].join("|");
  };

  const isUnread = (element) => kit.dismissed?.some((it) => it.contains(element));

  // The controls that can be used now. A `key` names a control again after the page has redrawn it.
  kit.controls = (rules) => {
    if (!kit.isScripted() && !rules.selector) return [];
    const counts = new Map();
    const controls = [];
    const known = new Map();
    const wordsAround = (parent) => known.get(parent) ?? known.set(parent, tidy(parent?.textContent).slice(0, 40)).get(parent);
    const codes = new Map();
    const boxes = rules.selector ? [] : players();
    for (const [element, kind] of candidates(rules.selector)) {
      if (element.matches(NEVER) || isUnread(element) || boxes.some((it) => it.contains(element))) continue;
      const sort = kind === "link" && !rules.selector ? sortOfLink(element, codes) : null;
      if (rules.idle.has(sort)) continue;
      const drawn = kind === "switch" ? (element.labels?.[0] ?? element) : element;
      if (!isShown(drawn)) continue;
      const label = kind === "zoom" ? "" : labelOf(element);
      if (rules.onlyPlayers && !PLAYS.test(`${label} ${namesOf(element)}`)) continue;
      if (kind !== "zoom" && kind !== "hover" && mayAct(element, kind, label, rules)) continue;
      const href = kind === "link" ? element.href : null;
      const firstClass = (it) => it?.getAttribute("class")?.trim().split(/\s/)[0] ?? "";
      const family = `${kind} ${element.localName}.${firstClass(element)} ${element.parentElement?.localName}`;
      const image = kind === "zoom" ? null : element.localName === "img" ? element : element.querySelector("img");
      const picture = image?.getAttribute("src");
      const around = href || kind === "zoom" ? "" : wordsAround(element.parentElement);
      const name = [kind, element.localName, label, href ?? picture?.slice(-80), element.getAttribute("aria-controls"), around].join("|");
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const says = (pattern) => (label.length < 40 && pattern.test(label)) || (!/\p{L}/u.test(label) && pattern.test(`${namesOf(element)} ${element.title}`));
      const isStep = kind !== "choice" && kind !== "slider" && !element.matches(OPENS);
      const [goesOn, goesBack, jumps] = [GOES_ON, GOES_BACK, JUMPS].map((it) => isStep && says(it));
      const fillsScreen = !label && element.clientWidth >= innerWidth * 0.9 && element.clientHeight >= innerHeight * 0.9;
      controls.push({
        element,
        kind,
        label,
        href,
        family,
        sort,
        key: href ? `link|${href}` : `${name}|${counts.get(name)}`,
        closes: kind === "button" && !element.matches(OPENS) && (CLOSES.test(label) || fillsScreen || (!label && /close/i.test(namesOf(element)))),
        goesOn,
        loadsMore: goesOn && /more|older/i.test(label) && !/^(read|learn)/i.test(label),
        goesBack: goesBack || jumps,
        jumps,
        isPicture: !!href || image?.clientWidth > 64,
        repeats: kind === "zoom" || (kind !== "hover" && !jumps && (goesOn || goesBack || !element.matches(KEEPS_STATE))),
        opens: element.matches(OPENS) || /\b(more|next|older|previous|earlier|load|show|page|details)\b/i.test(label),
        isFurniture: !!element.closest(FURNITURE),
      });
    }
    return controls;
  };
  Object.assign(kit, { goButtonOf, labelOf, listens, onlyAsks, parentOf });
})();
