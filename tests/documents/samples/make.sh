#!/bin/sh
# Makes the samples beside it again. Needs LibreOffice, espeak-ng and uv.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
save() { kind=$1; shift; soffice --headless --convert-to "$kind" --outdir "$out" "$@" >/dev/null; }

cat >letter.html <<END
<meta charset=utf-8><h1>River survey</h1><p>We counted <b>otters</b> near the café.</p>
<table border=1><tr><th>Animal<th>Count<tr><td>Otter<td>12</table>
END
printf 'Animal,Count\nOtter,12\n' >counts.csv
ns=urn:oasis:names:tc:opendocument:xmlns
cat >talk.fodp <<END
<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="$ns:office:1.0" xmlns:draw="$ns:drawing:1.0" xmlns:text="$ns:text:1.0"
 xmlns:svg="$ns:svg-compatible:1.0" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.presentation"><office:body><office:presentation>
<draw:page><draw:frame svg:width="20cm" svg:height="5cm"><draw:text-box>
<text:p>Otter numbers are rising</text:p></draw:text-box></draw:frame></draw:page>
</office:presentation></office:body></office:document>
END
for kind in odt docx doc rtf; do save $kind --infilter="HTML (StarWriter)" letter.html; done
for kind in ods xlsx xls; do save $kind counts.csv; done
for kind in odp pptx; do save $kind talk.fodp; done

cp "$out/letter.odt" locked.odt
password='"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"secret"}'
save "pdf:writer_pdf_Export:{$password}" locked.odt
uv tool run msoffcrypto-tool -e -p secret "$out/letter.docx" "$out/locked.docx"

espeak-ng -s 130 -v en-us --stdout 'The weather is very good today, and we are going to the river.' >speech.wav
uv run --no-project --with av python - "$out/speech.opus" <<END
import sys, av
with av.open("speech.wav") as given, av.open(sys.argv[1], "w") as made:
    stream = made.add_stream("libopus", 48000, layout="mono", bit_rate=32000)
    for frame in [*given.decode(audio=0), None]:
        made.mux(stream.encode(frame))
END
