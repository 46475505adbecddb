/** Provides the workflow form's fields for how each page is loaded and captured. */

import { Checkbox, Select, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { api } from "@/api/client";
import type { DraftForm } from "@/shared/workflows/draft";
import { CheckboxField, NumberField } from "./fields";
import { ANY_CONTROL, BEHAVIOURS, behavioursOf, RENDERERS } from "./labels";

export function CaptureFields({ form }: { form: DraftForm }) {
  const server = api.useQuery("get", "/api/settings").data;
  const { config } = form.values;
  const offered = (name: string) => name === config.renderer || server?.renderers.includes(name);
  const renderer = config.renderer ?? (offered("browser") ? "browser" : "http");
  const inBrowser = renderer !== "http";
  const clicks = behavioursOf(config).includes("autoclick");
  return (
    <>
      <Select
        label="Pages are loaded"
        description="A browser captures what scripts load. Without one, a crawl is much faster."
        data={Object.entries(RENDERERS)
          .filter(([value]) => offered(value))
          .map(([value, label]) => ({ value, label }))}
        allowDeselect={false}
        {...form.getInputProps("config.renderer")}
        value={renderer}
      />
      {inBrowser && (
        <Checkbox.Group
          label="On each page"
          value={behavioursOf(config)}
          onChange={(names) => form.setFieldValue("config.behaviors", names.filter(Boolean).join())}
        >
          <Stack gap="xs" mt={6}>
            {Object.entries(BEHAVIOURS).map(([value, label]) => (
              <Checkbox key={value} value={value} label={label} />
            ))}
          </Stack>
        </Checkbox.Group>
      )}
      {((inBrowser && clicks) || form.errors["config.clickSelector"]) && (
        <ClickSelectorField form={form} />
      )}
      {inBrowser && (
        <>
          <CheckboxField
            form={form}
            path="config.dismissConsent"
            label="Dismiss consent dialogs"
            description="So that they do not cover a page's text and its screenshot."
            defaultValue
          />
          <CheckboxField
            form={form}
            path="config.saveStorage"
            label="Archive each page's local and session storage"
            description="Some pages need it to replay. With a login, it can hold private data."
          />
          <CheckboxField
            form={form}
            path="config.screenshots"
            label="Take screenshots"
            description="Thumbnails and the comparison of pictures in QA need them."
            defaultValue
          />
        </>
      )}
      <CheckboxField form={form} path="config.blockAds" label="Block adverts" />
      <CheckboxField
        form={form}
        path="config.skipTlsVerification"
        label="Accept bad TLS certificates"
        description="For an expired or self-signed one (skipTlsVerification). Another server could then pose as the site."
      />
      <CheckboxField
        form={form}
        path="config.ocr"
        label="Read scans and images"
        description="With OCR, after the crawl, so that their text can be searched."
      />
      <CheckboxField
        form={form}
        path="config.transcribe"
        label="Transcribe audio and video files"
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <NumberField
          form={form}
          path="config.pageLoadTimeout"
          label="Longest wait for a page, in seconds"
          placeholder={String(server?.defaultPageLoadTimeSeconds ?? "")}
          emptyValue={null}
        />
        <NumberField
          form={form}
          path="config.pageExtraDelay"
          label="Pause between pages, in seconds"
          placeholder="0"
        />
        {inBrowser && (
          <>
            <NumberField
              form={form}
              path="config.behaviorTimeout"
              label="Longest time on a page, in seconds"
              placeholder={String(server?.defaultBehaviorTimeSeconds ?? "")}
              emptyValue={null}
            />
            <NumberField
              form={form}
              path="config.postLoadDelay"
              label="Wait after loading, in seconds"
              placeholder="0"
            />
            <NumberField
              form={form}
              path="config.workers"
              label="Tabs in each worker"
              placeholder={String(server?.numBrowsers ?? "")}
              emptyValue={null}
              min={1}
              max={8}
            />
          </>
        )}
      </SimpleGrid>
    </>
  );
}

function ClickSelectorField({ form }: { form: DraftForm }) {
  const saved = form.values.config.clickSelector ?? ANY_CONTROL;
  // Its own text, or the "a" that begins "a.more" would be taken for the default and vanish.
  const [text, setText] = useState(saved === ANY_CONTROL ? "" : saved);
  return (
    <TextInput
      label="What to click"
      description="A CSS selector. Only its matches are then clicked."
      placeholder="Crawlyard chooses"
      maxLength={500}
      autoCapitalize="off"
      spellCheck={false}
      value={text}
      error={form.errors["config.clickSelector"]}
      onChange={({ currentTarget: { value } }) => {
        setText(value);
        form.setFieldValue("config.clickSelector", value.trim() || ANY_CONTROL);
      }}
    />
  );
}
