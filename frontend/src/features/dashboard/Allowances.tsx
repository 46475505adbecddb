/** Shows how much of its storage and crawl minutes the organisation has used. */

import { Progress, Stack, Text } from "@mantine/core";
import { bytes, count } from "@/lib/format";
import { useOrg } from "@/session/context";
import { Section } from "@/ui/Page";

const minutes = (seconds: number) => `${count(Math.ceil(seconds / 60))} min`;

export function Storage() {
  const { org } = useOrg();
  const parts = Object.entries({
    Crawls: org.bytesStoredCrawls,
    Uploads: org.bytesStoredUploads,
    Other: org.bytesStored - org.bytesStoredCrawls - org.bytesStoredUploads,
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
  const { org } = useOrg();
  const month = new Date().toISOString().slice(0, 7);
  const thisMonth = (account: Record<string, number>) => account[month] ?? 0;
  const { maxExecMinutesPerMonth = 0, extraExecMinutes, giftedExecMinutes } = org.quotas;
  const used = thisMonth(org.crawlExecSeconds);
  const monthly = maxExecMinutesPerMonth * 60;
  const spare = org.extraExecSecondsAvailable + org.giftedExecSecondsAvailable;
  // Time that was used before a quota was set is not charged to it.
  const left = Math.max(0, monthly - thisMonth(org.monthlyExecSeconds)) + spare;
  const isLimited = monthly || extraExecMinutes || giftedExecMinutes;
  return (
    <Meter
      title="Crawl minutes this month"
      used={used}
      limit={isLimited ? used + left : undefined}
      format={minutes}
      notes={[
        monthly > 0 && `${minutes(monthly)} a month`,
        spare > 0 && `${minutes(spare)} extra, which do not expire`,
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
