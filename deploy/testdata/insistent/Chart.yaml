apiVersion: v2
name: insistent
version: 1.0.0
