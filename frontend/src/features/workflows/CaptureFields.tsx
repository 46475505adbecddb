/** Provides the workflow form's fields for how each page is loaded and captured. */

import { Checkbox, Group, Select, SimpleGrid } from "@mantine/core";
import { api } from "@/api/client";
import type { DraftForm } from "@/shared/workflows/draft";
import { CheckboxField, NumberField } from "./fields";
import { BEHAVIOURS, behavioursOf, RENDERERS } from "./labels";

export function CaptureFields({ form }: { form: DraftForm }) {
  const server = api.useQuery("get", "/api/settings").data;
  const { config } = form.values;
  const offered = (name: string) => name === config.renderer || server?.renderers.includes(name);
  const renderer = config.renderer ?? (offered("browser") ? "browser" : "http");
  const inBrowser = renderer !== "http";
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
          <Group mt={6}>
            {Object.entries(BEHAVIOURS).map(([value, label]) => (
              <Checkbox key={value} value={value} label={label} />
            ))}
          </Group>
        </Checkbox.Group>
      )}
      {inBrowser && (
        <CheckboxField
          form={form}
          path="config.screenshots"
          label="Take screenshots"
          description="Thumbnails and the comparison of pictures in QA need them."
          defaultValue
        />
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
