import { Page } from "@/ui/Page";

export default function Join() {
  return <Page title="Join">{null}</Page>;
}
