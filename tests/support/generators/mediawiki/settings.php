<?php
// Debian's `extensions` is a link to a folder that only an installed package has.
$wgExtensionDirectory = "$IP/extensions-core";
$wgExtensionAssetsPath = "/extensions-core";
wfLoadExtensions( [ 'Cite', 'Math', 'SyntaxHighlight_GeSHi' ] );

// The other modes, and the check of the TeX, need a service of Wikimedia's.
$wgMathValidModes = [ 'source' ];
$wgDefaultUserOptions['math'] = 'source';
$wgMathDisableTexFilter = 'always';
$wgMathFullRestbaseURL = $wgMathMathMLUrl = false;
