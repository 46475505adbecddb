/** Makes a double click, or Enter pressed twice, do its work once, whatever the button. */

let clickHasActed = false;

/** Notes that the latest click has started a change. */
export function noteChange() {
  clickHasActed = true;
}

/** Drops a double click's second half, which a quick answer would leave to act again. */
export function ignoreSecondClicks() {
  const onClick = (event: MouseEvent) => {
    if (event.detail === 1) clickHasActed = false;
    if (event.detail < 2 || !clickHasActed) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", onClick, { capture: true });
}

let latest: { content: string; reply: Promise<Response> } | undefined;

/** Sends a request, unless it repeats the latest POST and can share the reply that is on its way. */
export async function fetchOnce(input: Request) {
  if (input.method !== "POST") return fetch(input);
  const content = `${input.url} ${await input.clone().text()}`;
  const call = latest?.content === content ? latest : { content, reply: fetch(input) };
  latest = call;
  try {
    return (await call.reply).clone();
  } finally {
    if (latest === call) latest = undefined;
  }
}
