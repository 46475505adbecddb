// Finds a consent dialog and gets it out of the way. consent.py adds autoconsent's rules only to a
// page that seems to have one, because they cost more than most pages do.
(() => {
  const { kit } = __crawlyard;
  const { Element, getComputedStyle, Set } = window;
  const SAYS = /cookie|consent|gdpr|your (privacy|data)|personal (data|information)|données personnelles|personenbezogen|datos personales|dati personali|persoonsgegevens|privacy (choices|settings|preferences)|third.party|einwilligung|datenschutz|privatsphäre|vie privée|confidentialité|consentement|privacidad|toestemming|samtycke|eväste|куки|クッキー/i;
  const NAMED = ["cookie", "consent", "gdpr"].flatMap((it) => [`[id*=${it} i]`, `[class*=${it} i]`, `[aria-label*=${it} i]`]).join();
  const BUTTONS = "button,[role=button],input[type=button],input[type=submit],a,[onclick]";
  const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
  const REFUSES = /\b(not|no|don.t|only|necessary|essential|required|select\w*|reject|decline|deny|without|nur|nicht|ablehnen|sans|refuser|solo|rechazar)\b/i;
  const ACCEPTS = /^(\S+\s+){0,3}?(accept|agree|allow|consent$|akzeptier|zustimm|stimme zu|einverstanden|erlauben|j.accepte|acept|accett|aceit|akkoord|godkänn|hyväksy|akceptuj|zgadzam|приня|соглас)|同意|接受/i;
  const ACKNOWLEDGES = /^((ok(ay)?|yes|got it|i understand|understood|that.s (ok|fine)|continue|close|dismiss|verstanden|d.accord|thanks|[×✕])[\s,.!]*)+$/i;
  const USES_THEM = /(\b(us(e|es|ing)|sets?|stor(e|es|ing)|plac(e|es)|verwend\w+|nutz\w+|setz\w+|utili[sz]\w+|usa\w*|gebruik\w*|använd\w+|käyt\S+|używ\w+)|использ\S+)\s[^.\n]{0,80}(cookie|eväste|куки)|cookies (are used|help us)/i;
  const LONGEST = 6000; // Characters. A longer text is the page itself, such as a cookie policy.
  const LONGEST_BAR = 800; // For one that does not lie over the page.
  const FRAMING = 300; // What a dialog's wrapper may add to its words, such as a title.

  const isShown = (it) => it.checkVisibility({ visibilityProperty: true }) && it.getClientRects().length > 0;
  const floats = (it) => it.matches(DIALOGS) || /fixed|sticky/.test(getComputedStyle(it).position);
  const within = (root, selector) => [root, ...(root.shadowRoot ? [root.shadowRoot] : [])].flatMap((it) => [...kit.roots(it)]).flatMap((it) => [...it.querySelectorAll(selector)]);
  const wordsIn = (element) => kit.texts(element)[0];
  const lengthOf = (element) => (element.innerText ?? "").length;
  const leadsAway = (it) => it.localName === "a" && /^(?!#|javascript:|$)/i.test(it.getAttribute("href") ?? "");

  // A bare "OK" counts only below a sentence that says that the site uses cookies.
  const buttonIn = (dialog) => {
    const isOpen = isShown(dialog);
    const isNotice = USES_THEM.test(wordsIn(dialog));
    const buttons = within(dialog, BUTTONS).filter((it) => (!isOpen || isShown(it)) && (isNotice || !leadsAway(it)) && (floats(dialog) || !leadsAway(it)));
    const saying = (pattern) => buttons.filter((it) => ((label) => label.length < 50 && pattern.test(label) && !REFUSES.test(label))(kit.labelOf(it)));
    const accepting = saying(ACCEPTS).filter((it) => !/manage|setting|preference|policy|more/i.test(kit.labelOf(it)));
    const all = accepting.find((it) => /\b(all|alle|tout|tod[oa]s?|tutt[oi])\b/i.test(kit.labelOf(it)));
    return all ?? accepting[0] ?? (isNotice ? saying(ACKNOWLEDGES)[0] : null);
  };

  let hasAskingFrame = false; // Only the caller can look into another site's frame.
  const isContent = (it) => it.matches("html,body,main,article,:has(main,article,nav)");
  const asks = (element) => {
    if (isContent(element)) return false;
    const frames = [element, ...element.querySelectorAll("iframe")].filter((it) => it.localName === "iframe");
    const isFramed = frames.some((it) => hasAskingFrame || /consent|cookie|privacy|\bcmp\b/i.test(`${it.id} ${it.title} ${it.src?.split("?")[0]}`));
    if (isFramed && floats(element) && lengthOf(element) < FRAMING) return true;
    const words = wordsIn(element);
    if (!SAYS.test(words)) return false;
    if (!floats(element)) return lengthOf(element) < LONGEST_BAR && !element.closest("main,article") && !element.querySelector("h1") && !!buttonIn(element);
    const isNamedNotice = element.matches(`${NAMED},${DIALOGS}`) && USES_THEM.test(words) && within(element, BUTTONS).length > 0;
    return (!isShown(element) || lengthOf(element) < LONGEST) && (isNamedNotice || !!buttonIn(element));
  };

  // What lies over the page, at a few points of the screen.
  const overlays = () => {
    const found = new Set();
    for (const x of [0.05, 0.5, 0.95]) {
      for (const y of [0.02, 0.5, 0.9, 0.98]) {
        let top = document.elementFromPoint(x * innerWidth, y * innerHeight);
        top = top?.shadowRoot?.elementFromPoint(x * innerWidth, y * innerHeight) ?? top;
        for (let it = top; it?.nodeType && it !== document; it = kit.parentOf(it)) {
          if (it instanceof Element && it.localName !== "form" && floats(it) && !isContent(it)) found.add(it);
        }
      }
    }
    return [...found];
  };

  const dialogs = () => {
    const named = [...document.querySelectorAll(`:is(${NAMED},${DIALOGS}):not(form)`)].slice(0, 200);
    const asking = [...new Set([...overlays(), ...named.filter(isShown)])].filter(asks);
    // An app that fills the window is no wrapper of the dialog inside it.
    const whole = asking.filter((it) => !asking.some((inner) => it.contains(inner) && lengthOf(it) > lengthOf(inner) + FRAMING && floats(inner)));
    // One that an earlier answer keeps closed must not count either, or texts would depend on the order of pages.
    const closed = named.filter((it) => !it.checkVisibility() && asks(it));
    return { open: whole.filter((it) => !whole.some((other) => other !== it && other.contains(it))), closed };
  };

  const leaveOut = (elements) => {
    for (const element of elements) kit.unread.add(element);
    kit.dismissed = [...(kit.dismissed ?? []), ...elements];
  };

  let found = [];
  const asksForConsent = (isInFrame = hasAskingFrame) => {
    if (!document.body) return false;
    hasAskingFrame = isInFrame;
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

  // A frame that has little else to say is itself the dialog.
  const isDialog = ({ body } = document) => !!body && lengthOf(body) < LONGEST && SAYS.test(wordsIn(body)) && !body.querySelector("video,main");
  const isAskingFrame = () => isDialog() && !!buttonIn(document.body);
  const pressAccept = (isFrame) => {
    if (isFrame && isDialog()) found = [document.body];
    const button = found.filter((it) => it.isConnected && isShown(it)).map((it) => buttonIn(it)).find(Boolean);
    if (!button || (button.form && button.type === "submit" && !kit.listens(button, ["click"]))) return false;
    button.click();
    return true;
  };

  // Hides what is left of the dialog, unless the page has nothing else. Returns whether it hid any.
  const hideConsent = () => {
    const own = found.filter((it) => it.isConnected && (!isShown(it) || !it.innerText?.trim() || asks(it)));
    const isAlone = () => !kit.texts()[0] && [...document.querySelectorAll("img,video,canvas")].every((it) => own.some((dialog) => dialog.contains(it)));
    const wasOpen = own.some((it) => isShown(it) && asks(it));
    const before = kit.dismissed;
    leaveOut(own);
    if (own.some(isShown) && isAlone()) {
      for (const element of own) kit.unread.delete(element);
      kit.dismissed = before;
      return false;
    }
    const hide = (it) => (it.close?.(), it.style.setProperty("display", "none", "important"));
    own.forEach(hide);
    if (wasOpen) {
      overlays().filter((it) => it.clientHeight >= innerHeight * 0.9 && !it.querySelector("img,canvas,video,iframe") && !wordsIn(it)).forEach(hide);
      for (const it of [document.documentElement, document.body]) {
        if (getComputedStyle(it).overflowY === "hidden") it.style.setProperty("overflow", "visible", "important");
      }
    }
    asksForConsent();
    return wasOpen;
  };

  Object.assign(__crawlyard, { asksForConsent, isAskingFrame, accept, pressAccept, hideConsent });
})();
