# The graph library, its plug-ins and cudnn_frontend.h, in every form of installation.
install(TARGETS crosswarp_graph crosswarp_cudnn_frontend EXPORT crosswarp
  LIBRARY DESTINATION ${graph_library_folder} INCLUDES DESTINATION ${graph_include_folder})
foreach(plugin IN ITEMS backend_cpu backend_cudnn backend_gpu onnxruntime)
  if(TARGET crosswarp_${plugin})
    install(TARGETS crosswarp_${plugin} LIBRARY DESTINATION ${graph_library_folder})
  endif()
endforeach()
install(DIRECTORY include/crosswarp/graph DESTINATION ${graph_include_folder}/crosswarp)
install(FILES include/crosswarp/result.h DESTINATION ${graph_include_folder}/crosswarp)
# In a folder of their own, so that they hide NVIDIA's headers only from those who ask.
install(DIRECTORY runtime/cudnn DESTINATION ${graph_include_folder}/crosswarp)
