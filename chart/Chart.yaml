apiVersion: v2
name: crawlyard
description: A multi-tenant web crawling and archiving platform
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
