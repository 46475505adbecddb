/** Lets a crawler try the scrape API on one page. */

import { Card, Checkbox, Group, Radio, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { client, replyBody, type Schemas } from "@/api/client";
import { withScheme } from "@/lib/typedText";
import { useOrg } from "@/session/context";
import { ForCrawlers } from "@/session/ForCrawlers";
import { useKeptForm } from "@/session/keptForm";
import { Form, REQUIRED } from "@/ui/forms";
import { Page } from "@/ui/Page";
import { DEFAULT_OPTIONS, FORMATS, RENDERERS, type ScrapeOptions } from "./options";
import { Result } from "./Result";
import { Snippets } from "./Snippets";

export default function Scrape() {
  const { oid } = useOrg();
  // Not kept in the address, because a URL may hold a login.
  const { form } = useKeptForm("scrape", DEFAULT_OPTIONS, {
    urlField: "url",
    validate: {
      formats: (it) => (it.length ? null : "Choose at least one."),
      renderer: (it, { formats }) =>
        it === "http" && formats.includes("screenshot") ? "A screenshot needs the browser." : null,
    },
  });
  const scrape = useMutation({
    mutationFn({ url, formats, ...rest }: ScrapeOptions) {
      const asked = { ...rest, url: withScheme(url), formats: formats.map((type) => ({ type })) };
      const request = { params: { path: { oid } }, body: asked as Schemas["ScrapeRequest"] };
      return replyBody(client.POST("/api/orgs/{oid}/scrape", request));
    },
    meta: { inlineError: true, skipsRefresh: !form.values.archive },
  });
  return (
    <Page title="Scrape" about="Read one page now, as the scrape API would.">
      <ForCrawlers>
        <Card>
          <Form onSubmit={form.onSubmit((it) => scrape.mutate(it))} saving={scrape} action="Scrape">
            <TextInput
              label="URL"
              placeholder="https://example.com/"
              inputMode="url"
              autoCapitalize="none"
              spellCheck={false}
              {...REQUIRED}
              {...form.getInputProps("url")}
            />
            <Checkbox.Group label="Formats" {...form.getInputProps("formats")}>
              <Group my={6}>
                {Object.entries(FORMATS).map(([value, label]) => (
                  <Checkbox key={value} value={value} label={label} />
                ))}
              </Group>
            </Checkbox.Group>
            <Radio.Group label="Use the browser" {...form.getInputProps("renderer")}>
              <Group my={6}>
                {Object.entries(RENDERERS).map(([value, label]) => (
                  <Radio key={value} value={value} label={label} />
                ))}
              </Group>
            </Radio.Group>
            <Checkbox
              label="Main content only"
              description="Leaves out menus, footers and the like."
              {...form.getInputProps("onlyMainContent", { type: "checkbox" })}
            />
            <Checkbox
              label="Archive the page"
              description="Keeps it as an archived item, which counts towards storage."
              {...form.getInputProps("archive", { type: "checkbox" })}
            />
          </Form>
        </Card>
        {scrape.data && <Result page={scrape.data} />}
        <Snippets choices={form.values} />
      </ForCrawlers>
    </Page>
  );
}
