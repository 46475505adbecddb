/** Lets the user choose a time zone by typing a city or a country. */

import { type ComboboxItem, Select, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import type { DraftForm } from "@/shared/workflows/draft";

const option = (value: string) => ({ value, label: value.replaceAll("_", " ") });

export function TimeZoneField({ form }: { form: DraftForm }) {
  const [search, setSearch] = useState("");
  const { data: places, isPending } = useQuery({
    queryKey: ["places"],
    queryFn: () => import("./places"),
    staleTime: "static",
  });
  const chosen = form.values.scheduleTimezone;
  const zones = useMemo(
    () => [...new Set(["UTC", ...(places?.zones ?? Intl.supportedValuesOf("timeZone")), chosen])],
    [places, chosen],
  );
  const found = useMemo(
    () => (search.trim() ? places?.findZones(search) : undefined),
    [places, search],
  );
  function matching(typed: string): ComboboxItem[] {
    const byName = zones.filter((it) => option(it).label.toLowerCase().includes(typed));
    return [...new Set([...(typed && found ? found.keys() : []), ...byName])].map(option);
  }
  return (
    <Select
      label="Time zone"
      placeholder="Type a city or a country"
      data={zones.map(option)}
      searchable
      allowDeselect={false}
      onSearchChange={setSearch}
      filter={(it) => matching(it.search.trim().toLowerCase())}
      renderOption={({ option: { value, label } }) => (
        <div>
          {label}
          <Text size="xs" c="dimmed" aria-hidden>
            {found?.get(value)}
          </Text>
        </div>
      )}
      nothingFoundMessage={isPending ? "Loading places…" : "Try its country, or a larger city"}
      {...form.getInputProps("scheduleTimezone")}
      onFocus={(event) => event.currentTarget.select()}
    />
  );
}
