import "@shoelace-style/shoelace/dist/components/details/details.js";
import "@shoelace-style/shoelace/dist/components/tab-group/tab-group.js";
import "@shoelace-style/shoelace/dist/components/tab-panel/tab-panel.js";
import "@shoelace-style/shoelace/dist/components/tab/tab.js";

async function fill(element, topic) {
  element.textContent = (await (await fetch(`/api/text/${topic}`)).json()).text;
}

customElements.define(
  "visitor-guide",
  class extends HTMLElement {
    connectedCallback() {
      const root = this.attachShadow({ mode: "open" });
      root.innerHTML = `
        <sl-tab-group>
          <sl-tab slot="nav" panel="hours">Hours</sl-tab>
          <sl-tab slot="nav" panel="tickets">Tickets</sl-tab>
          <sl-tab-panel name="hours">Open daily.</sl-tab-panel>
          <sl-tab-panel name="tickets"></sl-tab-panel>
        </sl-tab-group>
        <sl-details summary="Access"></sl-details>`;
      root.addEventListener("sl-tab-show", ({ detail: { name } }) => {
        if (name !== "hours") fill(root.querySelector(`[name=${name}]`), name);
      });
      root.addEventListener("sl-show", (it) => fill(it.target, "access"));
    }
  },
);
