/** Shows how much of its storage and crawl minutes the organisation has used. */

import { Progress, Stack, Text } from "@mantine/core";
import { bytes, count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { minutesOf } from "@/shared/orgs/minutes";
import { Section } from "@/ui/Page";

const minutes = (value: number) => `${count(value)} min`;

export function Storage() {
  const { org } = useOrg();
  const parts = Object.entries({
    Crawls: org.bytesStoredCrawls,
    Uploads: org.bytesStoredUploads,
    "Job documents": org.bytesStoredJobs,
    Other: org.bytesStored - org.bytesStoredCrawls - org.bytesStoredUploads - org.bytesStoredJobs,
  });
  return (
    <Meter
      title="Storage"
      used={org.bytesStored}
      limit={org.quotas.storageQuota || undefined}
      format={bytes}
      notes={parts.map(([label, size]) => size > 0 && `${label} ${bytes(size)}`)}
    />
  );
}

export function Minutes() {
  const { used, limit, monthly, extra, uncharged } = minutesOf(useOrg().org);
  return (
    <Meter
      title="Crawl minutes this month"
      used={used}
      limit={limit}
      format={minutes}
      notes={[
        monthly > 0 && `${minutes(monthly)} a month`,
        extra > 0 && `${minutes(extra)} extra, which do not expire`,
        uncharged > 0 && `Another ${minutes(uncharged)} did not count towards the limit`,
      ]}
    />
  );
}

type MeterProps = {
  title: string;
  used: number;
  limit?: number;
  format: (value: number) => string;
  notes: (string | false)[];
};

function Meter({ title, used, limit, format, notes }: MeterProps) {
  const share = limit ? Math.min(1, used / limit) : 1;
  return (
    <Section title={title}>
      <Stack gap="xs">
        <Text c="dimmed" size="sm">
          <Text span fz="1.6rem" fw={600} lh={1} c="var(--mantine-color-text)">
            {format(used)}
          </Text>{" "}
          {limit === undefined ? "used, with no limit" : `of ${format(limit)}`}
        </Text>
        {limit !== undefined && (
          <Progress
            value={share * 100}
            color={share >= 1 ? "red" : share >= 0.9 ? "orange" : undefined}
            aria-label={`${title}: share used`}
          />
        )}
        <Text size="xs" c="dimmed">
          {notes.filter(Boolean).join(" · ")}
        </Text>
      </Stack>
    </Section>
  );
}
