export function days() {
  const link = (it) => `<li><a href="/programme/${it.toLowerCase()}" data-navigo>${it}</a></li>`;
  return `<ul>${["Friday", "Saturday", "Sunday"].map(link).join("")}</ul>`;
}

export async function day(name) {
  const { text } = await (await fetch(`/api/text/${name}`)).json();
  return `<p>${text}</p>`;
}
