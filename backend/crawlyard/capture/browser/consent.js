// Finds a consent dialog and gets it out of the way. consent.py adds autoconsent's rules only to a
// page that seems to have one, because they cost more than most pages do.
(() => {
  const { kit } = __crawlyard;
  const { getComputedStyle, Set } = window;
  const SAYS = /cookie|consent|gdpr|your (privacy|data)|privacy (choices|settings|preferences)|third.party|einwilligung|datenschutz|privatsphäre|vie privée|confidentialité|consentement|privacidad|toestemming|samtycke|eväste|куки|クッキー/i;
  const NAMED = ["cookie", "consent", "gdpr"].flatMap((it) => [`[id*=${it} i]`, `[class*=${it} i]`, `[aria-label*=${it} i]`]).join();
  const BUTTONS = "button,[role=button],input[type=button],input[type=submit],a,[onclick]";
  const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
  const REFUSES = /\b(not|no|don.t|only|necessary|essential|required|select\w*|reject|decline|deny|without|nur|nicht|ablehnen|sans|refuser|solo|rechazar)\b/i;
  const ACCEPTS = /\b(accept|agree|allow|consent|akzeptier|zustimm|stimme zu|einverstanden|erlauben|acept|accett|aceit|akkoord|godkänn|hyväksy|akceptuj|zgadzam)|приня|соглас|同意|接受/i;
  const ACKNOWLEDGES = /^(ok(ay)?|yes|got it|i understand|understood|that.s (ok|fine)|continue|close|dismiss|verstanden|d.accord|[×✕])(?![a-z])/i;
  const LONGEST = 6000; // Characters. A longer text is the page itself, such as a cookie policy.

  const isShown = (it) => it.checkVisibility({ visibilityProperty: true }) && it.getClientRects().length > 0;
  const floats = (it) => it.matches(DIALOGS) || /fixed|sticky/.test(getComputedStyle(it).position);
  const within = (root, selector) => [root, ...(root.shadowRoot ? [root.shadowRoot] : [])].flatMap((it) => [...kit.roots(it)]).flatMap((it) => [...it.querySelectorAll(selector)]);
  const wordsIn = (element) => kit.texts(element)[0];
  const buttonIn = (dialog) => {
    const buttons = within(dialog, BUTTONS).filter((it) => isShown(it) && kit.labelOf(it).length < 50 && !REFUSES.test(kit.labelOf(it)));
    const saying = (pattern) => buttons.filter((it) => pattern.test(kit.labelOf(it)));
    const accepting = saying(ACCEPTS).filter((it) => !/manage|setting|preference|policy|more/i.test(kit.labelOf(it)));
    return accepting.find((it) => /\b(all|alle|tout|tod[oa]s?|tutt[oi])\b/i.test(kit.labelOf(it))) ?? accepting[0] ?? saying(ACKNOWLEDGES)[0];
  };
  const isContent = (it) => it.matches("html,body,main,article,:has(main,article,nav)");
  const asks = (element) => {
    if (isContent(element)) return false;
    const frames = [element, ...element.querySelectorAll("iframe")].filter((it) => it.localName === "iframe");
    if (frames.some((it) => /consent|cookie|privacy|\bcmp\b/i.test(`${it.id} ${it.title} ${it.src}`))) return true;
    const words = wordsIn(element);
    return SAYS.test(words) && (isShown(element) ? element.innerText ?? "" : "").length < LONGEST && within(element, BUTTONS).length > 0;
  };

  // The outermost things that lie over the page, at a few points of the screen.
  const overlays = () => {
    const found = new Set();
    for (const x of [0.05, 0.5, 0.95]) {
      for (const y of [0.02, 0.5, 0.9, 0.98]) {
        let top = document.elementFromPoint(x * innerWidth, y * innerHeight);
        top = top?.shadowRoot?.elementFromPoint(x * innerWidth, y * innerHeight) ?? top;
        let outermost = null;
        for (let it = top; it?.nodeType && it !== document; it = kit.parentOf(it)) {
          if (it.matches && !isContent(it) && floats(it)) outermost = it;
        }
        if (outermost) found.add(outermost);
      }
    }
    return [...found];
  };

  const dialogs = () => {
    const named = [...document.querySelectorAll(`${NAMED},${DIALOGS}`)].slice(0, 200);
    const over = new Set([...overlays(), ...named.filter((it) => isShown(it) && (floats(it) || (!it.closest("main,article") && buttonIn(it))))]);
    const asking = [...over].filter(asks).filter((it) => it.matches(`${NAMED},${DIALOGS},iframe,:has(iframe)`) || buttonIn(it));
    // One that an earlier answer keeps closed must not count either, or texts would depend on the order of pages.
    const closed = named.filter((it) => !it.checkVisibility() && (it.matches(NAMED) || floats(it)) && asks(it));
    return { open: asking.filter((it) => !asking.some((other) => other !== it && other.contains(it))), closed };
  };

  const leaveOut = (elements) => {
    for (const element of elements) kit.unread.add(element);
    kit.dismissed = [...(kit.dismissed ?? []), ...elements];
  };

  let found = [];
  const asksForConsent = () => {
    if (!document.body) return false;
    const { open, closed } = dialogs();
    leaveOut(closed.filter((it) => !kit.unread.has(it)));
    found = open;
    return open.length > 0;
  };

  // Gives the name of the rule that fitted this frame, if one did.
  const acceptByRules = async ({ default: AutoConsent }, rules) => {
    const consent = new AutoConsent(async () => {}, null, rules);
    consent.start = () => {};
    const logs = Object.fromEntries(["lifecycle", "rulesteps", "detectionsteps", "evals", "errors", "messages", "waits"].map((it) => [it, false]));
    consent.initialize({ isMainWorld: true, enablePrehide: false, enableCosmeticRules: false, heuristicMode: "off", autoAction: null, logs }, null);
    for (const rule of await consent.findCmp(0)) {
      try {
        if ((await rule.detectPopup()) && (await rule.optIn())) return rule.name;
      } catch {} // Some rules know only how to refuse.
    }
    return null;
  };
  const accept = (library, rules) => {
    let name = null;
    return kit.within(5000, (done) => acceptByRules(library, rules).then((it) => done((name = it)), done)).then(() => name);
  };

  const pressAccept = () => {
    const button = found.filter((it) => it.isConnected && isShown(it)).map(buttonIn).find(Boolean);
    if (!button || (button.form && button.type === "submit" && !kit.listens(button, ["click"]))) return false;
    button.click();
    return true;
  };

  // Hides what is left of the dialog, unless the page has nothing else. Returns whether it is gone.
  const hideConsent = () => {
    const own = found.filter((it) => it.isConnected);
    const isAlone = () => !kit.texts()[0] && !document.querySelector("img,video,canvas");
    const before = kit.dismissed;
    leaveOut(own);
    if (own.some(isShown) && isAlone()) {
      for (const element of own) kit.unread.delete(element);
      kit.dismissed = before;
      return false;
    }
    const hide = (it) => (it.close?.(), it.style.setProperty("display", "none", "important"));
    const wasOpen = own.some(isShown);
    own.forEach(hide);
    if (wasOpen) {
      overlays().filter((it) => it.clientHeight >= innerHeight * 0.9 && !it.querySelector("img,canvas,video,iframe") && !wordsIn(it)).forEach(hide);
      for (const it of [document.documentElement, document.body]) {
        if (getComputedStyle(it).overflowY === "hidden") it.style.setProperty("overflow", "visible", "important");
      }
    }
    asksForConsent();
    return true;
  };

  Object.assign(__crawlyard, { asksForConsent, accept, pressAccept, hideConsent });
})();
