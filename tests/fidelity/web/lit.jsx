import { LitElement, css, html } from "lit";

class Comment extends LitElement {
  static properties = { key: {}, replies: { type: Number }, loaded: { state: true } };
  static styles = css`:host { display: block; margin: 8px 0 8px 24px }`;

  async load() {
    this.loaded = await (await fetch(`/api/comments/${this.key}/replies`)).json();
  }

  render() {
    const reply = (it) => html`<thread-comment key=${it.key} replies=${it.replies}></thread-comment>`;
    const button = this.replies ? html`<button @click=${this.load}>${this.replies} replies</button>` : "";
    return html`<div>Comment ${this.key} says so.</div>${this.loaded?.map(reply) ?? button}`;
  }
}

customElements.define("thread-comment", Comment);
