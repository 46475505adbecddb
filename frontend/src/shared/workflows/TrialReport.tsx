/** Shows a trial run's progress, and then what it found, with a button to exclude each part. */

import { Alert, Button, Code, Group, Loader, Stack, Text, Title } from "@mantine/core";
import { IconAlertCircle, IconCheck, IconInfoCircle, IconRepeat } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { bytes, count, duration, plural } from "@/lib/format";
import { type Column, DataTable } from "@/ui/DataTable";
import { explainRefusal } from "./refusals";
import type { TrialRun } from "./trial";

const ROWS_AT_FIRST = 8;

type Exclusions = { excluded: string[]; onChange: (excluded: string[]) => void };

export function TrialReport({ run, ...exclusions }: Exclusions & { run: TrialRun }) {
  const { trial, error, isRunning, stop } = run;
  const problem = (error && explainRefusal(error).text) || (!isRunning && whyEmpty(trial));
  if (problem) {
    return (
      <Alert color="red" icon={<IconAlertCircle />} title="No result" className="anywhere">
        {problem}
      </Alert>
    );
  }
  if (isRunning) {
    return (
      <Group gap="sm">
        <Loader size="sm" aria-hidden />
        <Text size="sm" role="status" flex={1}>
          {progress(trial)}
        </Text>
        <Button size="xs" variant="default" disabled={!trial} onClick={() => stop.mutate()}>
          Stop the trial
        </Button>
      </Group>
    );
  }
  return trial?.result && <Findings result={trial.result} {...exclusions} />;
}

function whyEmpty(trial?: Schemas["TrialOut"]) {
  if (!trial || (trial.result && !trial.state.startsWith("failed"))) return null;
  return trial.stateReason ?? "The trial was stopped before it had visited a page.";
}

function progress(trial?: Schemas["TrialOut"]) {
  if (!trial || trial.state === "starting") return "Starting…";
  if (trial.state.startsWith("waiting")) return trial.stateReason ?? "Waiting…";
  const limits = `${plural(trial.maxPages, "page")} or ${duration(trial.maxSeconds)}`;
  return `Visited ${plural(trial.visited, "page")}. The trial ends after ${limits}.`;
}

function Findings({ result, ...exclusions }: Exclusions & { result: Schemas["TrialResult"] }) {
  const parts = (title: string): Column<Schemas["SitePart"]>[] => [
    {
      title,
      grow: true,
      cell: ({ name, examples, exclusion }) => (
        <span title={examples.join("\n")}>
          {exclusion && exclusions.excluded.includes(exclusion) ? <s>{name}</s> : name}
        </span>
      ),
    },
    { title: "Pages", alignRight: true, cell: (it) => count(it.pages) },
    { title: "Visited", alignRight: true, visibleFrom: "xs", cell: (it) => count(it.visited) },
    { title: "Fetched", alignRight: true, visibleFrom: "sm", cell: (it) => bytes(it.bytes) },
    {
      title: "Action",
      cell: (it) => <ExcludeButton name={it.name} regex={it.exclusion} {...exclusions} />,
    },
  ];
  const outside = result.hosts.filter((it) => it.outOfScope);
  return (
    <Stack ta="left">
      <Alert
        role="status"
        color={result.sawWholeSite ? "green" : "blue"}
        icon={result.sawWholeSite ? <IconCheck /> : <IconInfoCircle />}
      >
        {result.summary} The trial fetched {bytes(result.bytes)}, and archived nothing.
      </Alert>
      {result.traps.map((trap) => (
        <Alert
          key={`${trap.endsByItself} ${trap.pattern}`}
          role="note"
          color={trap.endsByItself ? "gray" : "yellow"}
          icon={<IconRepeat />}
          title={trap.endsByItself ? "A trap that a crawl leaves out by itself" : "Likely trap"}
          className="anywhere"
        >
          <Stack gap="xs" align="flex-start">
            <Text size="sm">
              <Code>{trap.pattern}</Code> has {plural(trap.count, "URL")} so far. {trap.why}
            </Text>
            <ExcludeButton name={trap.pattern} regex={trap.exclusion} {...exclusions} />
          </Stack>
        </Alert>
      ))}
      <Breakdown
        label="By host"
        columns={parts("Host")}
        rows={result.hosts.filter((it) => it.pages || it.resources)}
      />
      <Breakdown label="By pattern" columns={parts("Pattern")} rows={result.patterns} />
      <Breakdown
        label="By type"
        columns={[
          { title: "Type", grow: true, cell: (it) => it.name },
          { title: "URLs", alignRight: true, cell: (it) => count(it.count) },
          { title: "Fetched", alignRight: true, cell: (it) => bytes(it.bytes) },
        ]}
        rows={result.types}
      />
      <Breakdown
        label="Outside the scope"
        columns={[
          { title: "Host", grow: true, cell: (it) => it.name },
          { title: "Links not followed", alignRight: true, cell: (it) => count(it.outOfScope) },
        ]}
        rows={outside.sort((one, other) => other.outOfScope - one.outOfScope)}
      />
    </Stack>
  );
}

type BreakdownProps<Row> = { label: string; columns: Column<NoInfer<Row>>[]; rows: Row[] };

function Breakdown<Row extends { name: string }>({ label, columns, rows }: BreakdownProps<Row>) {
  const [showsAll, setShowsAll] = useState(false);
  if (!rows.length) return null;
  const shown = showsAll ? rows : rows.slice(0, ROWS_AT_FIRST);
  return (
    <Stack gap="xs">
      <Title order={3} fz="sm">
        {label}
      </Title>
      <DataTable label={label} columns={columns} rows={shown} rowKey={(_, at) => at} />
      {shown.length < rows.length && (
        <Button variant="subtle" size="xs" onClick={() => setShowsAll(true)}>
          Show {count(rows.length - shown.length)} more
        </Button>
      )}
    </Stack>
  );
}

type ExcludeProps = Exclusions & { name: string; regex?: string | null };

function ExcludeButton({ name, regex, excluded, onChange }: ExcludeProps) {
  if (!regex) return null;
  const isExcluded = excluded.includes(regex);
  const label = isExcluded ? "Undo" : "Exclude";
  return (
    <Button
      size="compact-xs"
      variant={isExcluded ? "filled" : "default"}
      aria-label={`${label} ${name}`}
      onClick={() =>
        onChange(isExcluded ? excluded.filter((it) => it !== regex) : [...excluded, regex])
      }
    >
      {label}
    </Button>
  );
}
