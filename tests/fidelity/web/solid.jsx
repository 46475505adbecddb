import { createResource, createSignal, For } from "solid-js";
import html from "solid-js/html";
import { render } from "solid-js/web";

function Animals(props) {
  const [kind, setKind] = createSignal(props.kind);
  const [animals] = createResource(kind, async (it) => (await fetch(`/api/animals?kind=${it}`)).json());
  const choice = (value, label) =>
    html`<button aria-pressed=${() => kind() === value} onClick=${() => setKind(value)}>${label}</button>`;
  return html`
    <div>${choice("cats", "Cats")} ${choice("dogs", "Dogs")} ${choice("rabbits", "Rabbits")}</div>
    <ul>
      <${For} each=${animals}>${(it) => html`<li><a href=${it.url}>${it.name}</a></li>`}<//>
    </ul>
  `;
}

const island = document.querySelector("#animals");
island.textContent = "";
render(() => Animals(JSON.parse(island.dataset.props)), island);
