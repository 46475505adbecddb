/** Finds time zones by a city, a country or a name. Its data is large, so import it lazily. */

import { rawTimeZones, timeZonesNames } from "@vvo/tzdb";
import { cityMapping } from "city-timezones";

type Place = { words: string; zone: string; hint: string; people: number };

const simplified = (text: string) =>
  text
    .normalize("NFD")
    .replace(/[\p{M}.'’]/gu, "")
    .replace(/[^\p{L}\d]+/gu, " ")
    .trim()
    .toLowerCase();

const groups = new Map(rawTimeZones.flatMap((it) => it.group.map((name) => [name, it] as const)));
const current = new Set<string>(timeZonesNames);
/** Gives today's name for one that is outdated, such as Asia/Kolkata for Asia/Calcutta. */
const renamed = (zone: string) => (current.has(zone) ? zone : groups.get(zone)?.name);

const people = new Map<string, number>();
const cities = cityMapping.flatMap(({ timezone, city, province, country, iso3, pop }): Place[] => {
  const zone = renamed(timezone);
  if (!zone) return [];
  people.set(zone, (people.get(zone) ?? 0) + pop);
  const nation = groups.get(zone)?.countryName ?? country;
  const words = simplified(`${city} ${province} ${country} ${nation} ${iso3}`);
  return [{ words, zone, hint: `${city}, ${nation}`, people: pop }];
});

const countries = (["long", "short"] as const).map(
  (style) => new Intl.DisplayNames(undefined, { type: "region", style }),
);
const named = [...groups].flatMap(([name, group]): Place[] => {
  const zone = renamed(name) ?? group.name;
  const { countryName, countryCode, alternativeName, mainCities } = group;
  const place = (words: string, hint = countryName) => ({
    words: simplified(words),
    zone,
    hint,
    people: people.get(zone) ?? 0,
  });
  const own = [place(name), place(`${name.split("/").at(-1)} ${countryName}`)];
  if (name !== group.name) return own;
  return [
    ...own,
    ...[countryName, ...countries.map((it) => it.of(countryCode) ?? "")].map((it) => place(it)),
    ...mainCities.map((it) => place(`${it} ${countryName}`, `${it}, ${countryName}`)),
    place(alternativeName, `${alternativeName}, ${countryName}`),
  ];
});
const places = [...named, ...cities].sort((one, other) => other.people - one.people);

export const zones = [...current];

/** The zones that match, best first, each with the place that it was found by. */
export function findZones(search: string) {
  const wanted = simplified(search);
  const starts = wanted.split(" ").map((it) => ` ${it}`);
  const rank = ({ words }: Place) =>
    [words === wanted, words.startsWith(`${wanted} `), words.startsWith(wanted), true].indexOf(
      true,
    );
  const matching = places.filter(({ words }) => starts.every((it) => ` ${words}`.includes(it)));
  const found = new Map<string, string>();
  for (const { zone, hint } of matching.sort((one, other) => rank(one) - rank(other))) {
    if (!found.has(zone)) found.set(zone, hint);
  }
  return found;
}
