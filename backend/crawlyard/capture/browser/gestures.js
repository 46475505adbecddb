// Uses one control as a reader's mouse would. The events are made inside the page, so they cost no
// round trip, and reach a control even while something lies over it.
(() => {
  const { kit } = __crawlyard;
  const { Event, KeyboardEvent, MouseEvent, PointerEvent, Set, WheelEvent } = window;
  const MAX_OPTIONS = 100;

  const pointAt = (element) => {
    const box = element.getBoundingClientRect();
    const place = { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
    const shared = { ...place, bubbles: true, cancelable: true, composed: true, pointerId: 1, pointerType: "mouse", isPrimary: true };
    return (type, more) => {
      const Kind = type === "wheel" ? WheelEvent : /^(pointer|click)/.test(type) ? PointerEvent : MouseEvent;
      element.dispatchEvent(new Kind(type, { ...shared, bubbles: !type.endsWith("enter"), ...more }));
    };
  };
  const HOVERING = ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"];

  // Listeners often ask what exactly was hit, such as the picture inside a link.
  const innermost = (element, isControl) => {
    const box = element.getBoundingClientRect();
    const hit = element.getRootNode().elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    const isOther = hit?.closest("a[href],button,input,label,select") !== element.closest("a[href],button,input,label,select");
    return hit && element.contains(hit) && !isOther && !isControl(hit) ? hit : element;
  };

  const optionsOf = ({ element }) => Math.min(element.length, MAX_OPTIONS);

  const press = (element, key, keyCode) => {
    const details = { key, code: key, keyCode, which: keyCode, bubbles: true, cancelable: true, composed: true };
    for (const type of ["keydown", "keyup"]) element.dispatchEvent(new KeyboardEvent(type, details));
  };
  const announce = (element) => {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  };
  const positionOf = (element) => (element.localName === "input" ? element.value : element.getAttribute("aria-valuenow"));
  // Takes a slider one step up or down, and tells whether it has moved.
  const slide = async (element, isUp) => {
    const before = positionOf(element);
    if (element.localName !== "input") press(element, ...(isUp ? ["ArrowRight", 39] : ["ArrowLeft", 37]));
    else if (element.step !== "any") element[isUp ? "stepUp" : "stepDown"](), announce(element);
    await kit.drawn();
    return positionOf(element) !== before;
  };

  const USES = {
    hover: ({ element }) => HOVERING.forEach((it) => pointAt(element)(it)),
    button({ element }, isControl) {
      const send = pointAt(innermost(element, isControl));
      for (const type of HOVERING) send(type);
      for (const type of ["pointerdown", "mousedown"]) send(type, { buttons: 1, detail: 1 });
      for (const type of ["pointerup", "mouseup", "click"]) send(type, { detail: 1 });
    },
    switch: ({ element }) => element.click(),
    choice(entry) {
      const { element } = entry;
      entry.first ??= element.selectedIndex;
      // It ends on the first again, in case that the server remembers the choice.
      const index = entry.clicks === optionsOf(entry) ? entry.first : (entry.first + entry.clicks) % element.length;
      if (element.options[index]?.disabled ?? true) return;
      element.selectedIndex = index;
      announce(element);
      kit.goButtonOf(element)?.click();
    },
    // It goes from where it stands to one end, and then from there to the other.
    async slider(entry) {
      const { element } = entry;
      entry.first ??= positionOf(element);
      if (!entry.hasTurned && (await slide(element, true))) return;
      for (let steps = 0; !entry.hasTurned && steps < entry.clicks && positionOf(element) !== entry.first; steps++) await slide(element, false);
      entry.hasTurned = true;
      entry.isAtEnd = !(await slide(element, false));
    },
    async zoom({ element }, isControl) {
      const send = pointAt(innermost(element, isControl));
      send("pointermove");
      for (let turns = 0; turns < 4; turns++) {
        send("wheel", { deltaY: -120, wheelDeltaY: 120, wheelDelta: 120 });
        await kit.sleep(70);
      }
      send("dblclick", { detail: 2 });
      await kit.sleep(400); // Viewers glide from frame to frame, with no timer to wait for.
    },
  };
  USES.link = USES.button;

  // Presses Escape in a dialog that the control is not in, once, and tells whether it did.
  const tried = new Set();
  const closeDialog = (entry) => {
    const open = kit.select("dialog[open],[role=dialog],[aria-modal=true]").filter((it) => it.checkVisibility({ visibilityProperty: true }));
    const holds = (dialog) => dialog.contains(entry.element) || dialog.getRootNode().host?.contains(entry.element);
    const dialog = open.find((it) => !holds(it) && !tried.has(it));
    if (!dialog) return false;
    tried.add(dialog);
    press(dialog, "Escape", 27);
    return true;
  };

  const use = (entry, isControl) => (tried.clear(), USES[entry.kind](entry, isControl));

  Object.assign(kit, { closeDialog, optionsOf, use });
})();
