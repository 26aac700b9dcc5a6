gemmsmith_library(gemmsmith_report USES gemmsmith_tuner)

file(GLOB page_files CONFIGURE_DEPENDS page/*)
gemmsmith_embed(gemmsmith_report report_files ${page_files})
