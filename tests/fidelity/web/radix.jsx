import * as Menu from "@radix-ui/react-dropdown-menu";
import * as Tabs from "@radix-ui/react-tabs";
import { createRoot } from "react-dom/client";
import { About } from "./parts/about.jsx";

const TABS = ["Overview", "Changes", "Licence"];

createRoot(document.querySelector("#app")).render(
  <>
    <Menu.Root>
      <Menu.Trigger>Versions</Menu.Trigger>
      <Menu.Portal>
        <Menu.Content style={{ background: "white", display: "grid", padding: 8 }}>
          {["2.0", "1.0"].map((it) => (
            <Menu.Item key={it} asChild><a href={`/articles/v${it}`}>{it}</a></Menu.Item>
          ))}
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
    <Tabs.Root defaultValue={TABS[0]}>
      <Tabs.List>{TABS.map((it) => <Tabs.Trigger key={it} value={it}>{it}</Tabs.Trigger>)}</Tabs.List>
      {TABS.map((it) => (
        <Tabs.Content key={it} value={it}><About topic={it.toLowerCase()} /></Tabs.Content>
      ))}
    </Tabs.Root>
  </>,
);
