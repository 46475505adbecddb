/** Lets the workflow form try its settings on the site before they are saved. */

import { Button } from "@mantine/core";
import { asList, type DraftForm, type Seed } from "@/shared/workflows/draft";
import { TrialReport } from "@/shared/workflows/TrialReport";
import { useTrialRun } from "@/shared/workflows/trial";
import { Section } from "@/ui/Page";

type Props = { form: DraftForm; known?: Seed[]; cid?: string };

export function TrialSection({ form, ...source }: Props) {
  const run = useTrialRun(source);
  return (
    <Section
      title="Trial run"
      about="Crawls for up to a minute with these settings, to show the site's size and its traps. It uses crawl minutes, and archives nothing."
      actions={
        <Button variant="default" disabled={run.isRunning} onClick={() => run.start(form.values)}>
          {run.trial ? "Run the trial again" : "Start a trial run"}
        </Button>
      }
    >
      <TrialReport
        run={run}
        excluded={asList(form.values.config.exclude)}
        onChange={(excluded) => form.setFieldValue("config.exclude", excluded)}
      />
    </Section>
  );
}
