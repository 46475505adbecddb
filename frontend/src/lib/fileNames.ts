/** Names the files that the UI saves by itself. */

/** A page's host and path as a file's name, without an ending. */
export function pageStem(url: string) {
  let place = url.replace(/^\w+:\/\/|[?#].*/g, "");
  try {
    place = decodeURI(place);
  } catch {
    // Its escapes are not UTF-8, so they stay.
  }
  const words = place.match(/[\p{L}\p{M}\p{N}._]+/gu) ?? ["page"];
  return [...words.join("-")].slice(0, 80).join("");
}
