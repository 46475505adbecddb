"""Checks that a WACZ or a multi-WACZ from any tool is whole, and says what is not."""

from crawlyard.archive.verify.packages import verify
from crawlyard.archive.verify.report import Finding, Report

__all__ = ["Finding", "Report", "verify"]
