"""The staff site's navigation, and the pages that show how a study is going."""
