gpuan_layer(importers FOLDERS importers SEES engine/store/sink.h LINKS gpuan_io dep::sqlite dep::csv dep::yajl m
  dep::nanopb)
target_compile_options(gpuan_importers PRIVATE -fno-plt) # a scan calls SQLite for every cell
target_link_libraries(gpuan_importers PRIVATE $<LINK_ONLY:gpuan_store>)
