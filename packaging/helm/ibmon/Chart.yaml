apiVersion: v2
name: ibmon
description: An InfiniBand fabric monitor
version: 0.1.0
appVersion: 0.1.0
