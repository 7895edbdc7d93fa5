site_name: Pataka
strict: true
use_directory_urls: false
exclude_docs: hooks/
hooks: [docs/hooks/commands.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false # which would load a script from another site
extra_css: [manual.css]
markdown_extensions:
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options: {heading_level: 3, show_root_heading: true, show_source: false}
nav:
  - Start:
      - Home: index.md
      - first-report.md
      - first-study.md
  - Collect speech:
      - running-a-study.md
      - recording.md
      - scales.md
      - languages.md
      - safety.md
      - dashboards.md
      - viewing-recordings.md
  - Move data in and out:
      - importing.md
      - audio.md
      - corpora.md
      - redcap.md
      - corrections.md
      - own-features.md
      - exporting.md
      - api.md
  - Analyse:
      - planning.md
      - outcomes.md
      - significance.md
      - change.md
      - evaluation.md
      - reports.md
      - models.md
      - validation.md
      - replication.md
  - Understand the methods:
      - methods.md
      - features.md
      - speech-detection.md
      - landmarks.md
      - voice-quality.md
      - timing.md
      - whisper.md
      - accuracy.md
      - simulations.md
  - Run a server:
      - deployment.md
      - email.md
      - access.md
      - privacy.md
      - backups.md
  - Look up:
      - glossary.md
      - commands.md
      - library.md
      - feature-reference.md
      - benchmarks.md
  - Change the code:
      - contributing.md
      - architecture.md
