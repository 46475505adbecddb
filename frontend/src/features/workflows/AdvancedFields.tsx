/** Folds the workflow form's less common fields into groups. */

import { Accordion, Card, SimpleGrid, Stack, Title } from "@mantine/core";
import { useState } from "react";
import { api } from "@/api/client";
import type { DraftForm } from "@/shared/workflows/draft";
import { AccessFields } from "./AccessFields";
import { CaptureFields } from "./CaptureFields";
import { CustomBehaviourFields } from "./CustomBehaviourFields";
import { DescriptionFields } from "./DescriptionFields";
import { CheckboxField, LinesField, NumberField } from "./fields";

const GROUPS = [
  ["limits", "Limits", LimitFields, /limit|crawlTimeout|maxCrawlSize|scale/],
  ["links", "Links", LinkFields, /depth|extraHops|selectLinks|allowTraps/],
  [
    "browser",
    "Browser",
    CaptureFields,
    /renderer|workers|Delay|(pageLoad|behavior)Timeout|clickSelector/,
  ],
  ["behaviours", "Custom behaviours", CustomBehaviourFields, /customBehaviors|ContentCheck/],
  [
    "access",
    "Login and identity",
    AccessFields,
    /profileid|loggedIn|allowActions|proxyId|lang|userAgent|Channel/,
  ],
  ["about", "Description, tags and collections", DescriptionFields, /description|tags|Collections/],
] as const;

export function AdvancedFields({ form }: { form: DraftForm }) {
  const [opened, setOpened] = useState<string[]>([]);
  // A field that the server refused must not stay folded away.
  const faulty = GROUPS.filter(
    ([id, , , paths]) =>
      !opened.includes(id) && Object.keys(form.errors).some((it) => paths.test(it)),
  );
  if (faulty.length) setOpened([...opened, ...faulty.map(([id]) => id)]);
  return (
    <Card component="section" aria-label="Advanced options" pb="xs">
      <Title order={2} mb="xs">
        Advanced options
      </Title>
      <Accordion multiple order={3} value={opened} onChange={setOpened} mx="-md">
        {GROUPS.map(([id, title, Fields], index) => (
          <Accordion.Item key={id} value={id} bd={index === GROUPS.length - 1 ? 0 : undefined}>
            <Accordion.Control fz="sm">{title}</Accordion.Control>
            <Accordion.Panel>
              <Stack pb="xs">{opened.includes(id) && <Fields form={form} />}</Stack>
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Card>
  );
}

function LimitFields({ form }: { form: DraftForm }) {
  const server = api.useQuery("get", "/api/settings").data;
  const limit = { form, placeholder: "No limit" };
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 3 }}>
        <NumberField {...limit} path="config.limit" label="Page limit" />
        <NumberField {...limit} path="crawlTimeout" label="Time limit in minutes" unitSize={60} />
        <NumberField {...limit} path="maxCrawlSize" label="Size limit in GB" unitSize={1e9} />
      </SimpleGrid>
      <NumberField
        form={form}
        path="scale"
        label="Workers"
        description="More workers finish sooner. Each uses crawl minutes of its own."
        placeholder="1"
        emptyValue={1}
        min={1}
        max={server?.maxScale}
      />
      <CheckboxField
        form={form}
        path="config.failOnFailedSeed"
        label="Fail the crawl if a seed fails"
      />
    </>
  );
}

function LinkFields({ form }: { form: DraftForm }) {
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField
          form={form}
          path="config.depth"
          label="Depth"
          description="The most links between a seed and a page."
          placeholder="No limit"
          emptyValue={-1}
        />
        <NumberField
          form={form}
          path="config.extraHops"
          label="Links beyond the scope"
          description="1 also archives the pages that the site links to."
          placeholder="0"
          max={100}
        />
      </SimpleGrid>
      <CheckboxField form={form} path="config.useSitemap" label="Look for more pages in sitemaps" />
      <CheckboxField form={form} path="config.useRobots" label="Obey robots.txt" />
      <LinesField
        form={form}
        path="config.allowTraps"
        label="Traps to follow"
        description="A crawl leaves out addresses that bring nothing new, such as page histories or the empty years of a calendar. Those that match one of these regular expressions are followed all the same; one on each line."
        placeholder="action=history"
      />
      <LinesField
        form={form}
        path="config.selectLinks"
        label="Where links are found"
        description="A CSS selector, -> and an attribute, one on each line."
        placeholder="a[href]->href"
      />
    </>
  );
}
