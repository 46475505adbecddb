/** Shows a workflow's settings for reading. */

import { Box, Stack } from "@mantine/core";
import { dateTime, plural } from "@/lib/format";
import type { Workflow } from "@/shared/workflows/draft";
import { Facts } from "@/ui/Facts";
import { Section } from "@/ui/Page";
import { describeScope, describeSettings } from "./labels";

export function WorkflowSettings({ workflow }: { workflow: Workflow }) {
  const { config, firstSeed, seedCount, created, createdByName, tags } = workflow;
  const scope = describeScope(config ?? {}, seedCount === 1 ? firstSeed : undefined);
  const collections = workflow.autoAddCollections.length;
  const groups = {
    ...describeSettings(workflow, workflow.profileName),
    Record: {
      Created: [dateTime(created), createdByName].filter(Boolean).join(" by "),
      Tags: tags.join(", "),
      "Crawls are added to": collections ? plural(collections, "collection") : "",
    },
  };
  return (
    <Stack>
      {Object.entries(groups).map(([title, facts]) => (
        <Section key={title} title={title} about={title === "Scope" && scope}>
          <Box className="anywhere" style={{ whiteSpace: "pre-line" }}>
            <Facts facts={facts} />
          </Box>
        </Section>
      ))}
    </Stack>
  );
}
