/** Provides the workflow form's schedule fields, and previews the next runs. */

import { Box, List, Select, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "@/api/client";
import { useOrg } from "@/session/context";
import type { DraftForm } from "@/shared/workflows/draft";
import { explainRefusal } from "@/shared/workflows/refusals";
import { FREQUENCIES, parseCron, type Schedule, toCron, WEEKDAYS } from "./cron";
import { describeSchedule } from "./labels";
import { TimeZoneField } from "./TimeZoneField";

const DAYS = Array.from({ length: 28 }, (_, index) => String(index + 1));

export function ScheduleFields({ form }: { form: DraftForm }) {
  const { schedule, scheduleTimezone } = form.values;
  const [plan, setPlan] = useState(() => parseCron(schedule));
  const change = (changes: Partial<Schedule>) => {
    const expression = toCron({ ...plan, ...changes });
    setPlan({ ...plan, ...changes, expression });
    form.setFieldValue("schedule", expression);
  };
  const choice = (name: "every" | "weekday" | "day") => ({
    value: plan[name],
    allowDeselect: false,
    onChange: (value: string | null) => change({ [name]: value }),
  });
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <Select
          label="Run"
          data={Object.entries(FREQUENCIES).map(([value, label]) => ({ value, label }))}
          {...choice("every")}
        />
        {plan.every === "weekly" && (
          <Select
            label="Day of the week"
            data={WEEKDAYS.map((label, index) => ({ value: String(index), label }))}
            {...choice("weekday")}
          />
        )}
        {plan.every === "monthly" && (
          <Select label="Day of the month" data={DAYS} {...choice("day")} />
        )}
        {plan.every === "custom" && (
          <TextInput
            label="Cron expression"
            placeholder="minute hour day month weekday"
            value={plan.expression}
            error={!!form.errors.schedule}
            onChange={(event) => change({ expression: event.currentTarget.value })}
          />
        )}
        {plan.every !== "never" && plan.every !== "custom" && (
          <TextInput
            label="Time"
            type="time"
            required
            withAsterisk={false}
            value={plan.time}
            onChange={(event) => change({ time: event.currentTarget.value })}
          />
        )}
        {plan.every !== "never" && <TimeZoneField form={form} />}
      </SimpleGrid>
      {schedule.trim() && <NextRuns schedule={schedule} timezone={scheduleTimezone} />}
    </>
  );
}

function NextRuns(props: { schedule: string; timezone: string }) {
  const [schedule] = useDebouncedValue(props.schedule, 250);
  const { timezone } = props;
  const { data, error, isPlaceholderData } = api.useQuery(
    "get",
    "/api/orgs/{oid}/crawlconfigs/next-runs",
    { params: { path: { oid: useOrg().oid }, query: { schedule, timezone } } },
    { placeholderData: keepPreviousData },
  );
  if (error) {
    return (
      <Text size="sm" c="var(--mantine-color-error)" role="alert">
        {explainRefusal(error).text}
      </Text>
    );
  }
  if (!data) return null;
  const there = new Intl.DateTimeFormat(undefined, {
    dateStyle: "full",
    timeStyle: "short",
    timeZone: timezone,
  });
  return (
    <Box fz="sm" aria-busy={isPlaceholderData}>
      {describeSchedule(schedule, timezone)}. The next runs, by the clock there:
      <List size="sm" c="dimmed" mt={4} aria-label="Next runs">
        {data.runs.map((it) => (
          <List.Item key={it}>{there.format(new Date(it))}</List.Item>
        ))}
      </List>
    </Box>
  );
}
