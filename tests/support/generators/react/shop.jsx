// A shop's pages, with the widgets of either of two component libraries.
import * as RadixAccordion from "@radix-ui/react-accordion";
import * as Dialog from "@radix-ui/react-dialog";
import * as RadixTabs from "@radix-ui/react-tabs";
import { Suspense, use } from "react";
import { Accordion, Breadcrumb, Card, Nav, Navbar, Tab, Tabs } from "react-bootstrap";

const TABS = [
  ["Materials", "Solid brass and toughened glass."],
  ["Delivery", "Parcels leave within three days."],
];
const QUESTIONS = [
  ["Does it float?", "Only inside its crate."],
  ["Which oil burns best?", "Paraffin gives the cleanest flame."],
];

function BootstrapWidgets() {
  return (
    <>
      <Tabs id="facts">
        {TABS.map(([label, text]) => (
          <Tab key={label} eventKey={label} title={label}>{text}</Tab>
        ))}
      </Tabs>
      <Accordion>
        {QUESTIONS.map(([question, answer]) => (
          <Accordion.Item key={question} eventKey={question}>
            <Accordion.Header>{question}</Accordion.Header>
            <Accordion.Body>{answer}</Accordion.Body>
          </Accordion.Item>
        ))}
      </Accordion>
    </>
  );
}

// Without `forceMount`, Radix leaves closed panels out of the page.
function RadixWidgets() {
  return (
    <>
      <style>{"[role=tabpanel][data-state=inactive], [role=region][data-state=closed] { display: none }"}</style>
      <RadixTabs.Root defaultValue={TABS[0][0]}>
        <RadixTabs.List style={{ display: "flex" }}>
          {TABS.map(([label]) => (
            <RadixTabs.Trigger key={label} value={label}>{label}</RadixTabs.Trigger>
          ))}
        </RadixTabs.List>
        {TABS.map(([label, text]) => (
          <RadixTabs.Content key={label} value={label} forceMount>{text}</RadixTabs.Content>
        ))}
      </RadixTabs.Root>
      <RadixAccordion.Root type="multiple">
        {QUESTIONS.map(([question, answer]) => (
          <RadixAccordion.Item key={question} value={question}>
            <RadixAccordion.Header>
              <RadixAccordion.Trigger>{question}</RadixAccordion.Trigger>
            </RadixAccordion.Header>
            <RadixAccordion.Content forceMount>{answer}</RadixAccordion.Content>
          </RadixAccordion.Item>
        ))}
      </RadixAccordion.Root>
    </>
  );
}

function Product({ library, stock = 7 }) {
  return (
    <>
      <h1>Storm lantern</h1>
      <div className="row">
        <div className="col-8">
          <p>
            This lantern stays alight in a gale, because its chimney draws air from below the flame.
            Each one is soldered by hand, filled, and left burning on the pier for a whole night.
          </p>
          <p>
            The tank holds enough for twenty hours. A wide base keeps it upright on a rolling deck,
            and the handle stays cool, so that it can hang from a hook or be carried without gloves.
          </p>
        </div>
        <div className="col-4">
          <div className="price">${(24.99).toFixed(2)}</div>
          <div>In stock</div>
          <small>{stock} left</small>
        </div>
      </div>
      {library === "radix" ? <RadixWidgets /> : <BootstrapWidgets />}
    </>
  );
}

function StockedProduct({ library, stock }) {
  return <Product library={library} stock={stock ? use(stock) : undefined} />;
}

const PAGES = {
  product: Product,
  streamed: (props) => (
    <Suspense fallback={<p>Loading…</p>}>
      <StockedProduct {...props} />
    </Suspense>
  ),
  short: () => (
    <>
      <h1>Opening hours</h1>
      <p>The harbour office is closed on Monday. Ferries sail as usual.</p>
    </>
  ),
  index: () => (
    <>
      <h1>Lamps</h1>
      {[["Storm lantern", "24.99"], ["Anchor light", "61.50"], ["Spare wick", "3.20"]].map(([name, price]) => (
        <Card key={name} body>
          <Card.Title><a href="/product.html">{name}</a></Card.Title>
          <Card.Text>€{price}</Card.Text>
        </Card>
      ))}
    </>
  ),
};

// Once hydrated, a modal dialog puts `aria-hidden` on all the rest of the page.
function CookieDialog({ modal }) {
  return (
    <Dialog.Root defaultOpen modal={modal}>
      <Dialog.Content className="fixed-bottom bg-light p-3">
        <Dialog.Title>Your privacy</Dialog.Title>
        <Dialog.Description>
          We and our partners store cookies on your device to personalise advertising, measure
          audiences and improve our services. Some partners rely on legitimate interest, to which
          you may object. You can withdraw consent whenever you wish, under the preferences that
          our policy describes. Necessary cookies cannot be refused, since they remember your
          basket, protect against fraud and balance traffic between our servers.
        </Dialog.Description>
        <Dialog.Close>Accept all</Dialog.Close>
        <Dialog.Close>Reject all</Dialog.Close>
      </Dialog.Content>
    </Dialog.Root>
  );
}

export function Shop({ library, page, stock }) {
  const Page = PAGES[page];
  return (
    <html lang="en" data-library={library} data-page={page}>
      <head>
        <meta charSet="utf-8" />
        <title>Chandlery</title>
        <link rel="stylesheet" href="/client.css" />
      </head>
      <body>
        <Navbar>
          <Navbar.Brand href="/">Chandlery</Navbar.Brand>
          <Nav>
            <Nav.Link href="/product.html">Bestsellers</Nav.Link>
            <Nav.Link href="/short.html">Visiting</Nav.Link>
          </Nav>
        </Navbar>
        <Breadcrumb><Breadcrumb.Item href="/">Catalogue</Breadcrumb.Item></Breadcrumb>
        {library === "radix" ? (
          <main id="shop"><Page library={library} stock={stock} /></main>
        ) : (
          <div id="shop" className="container"><Page library={library} stock={stock} /></div>
        )}
        <footer>Lighthouse Keepers</footer>
        <CookieDialog modal={library === "radix"} />
        <script src="/client.js" async />
      </body>
    </html>
  );
}
