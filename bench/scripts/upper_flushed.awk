# Speaks paexec's protocol: each reply ends with an empty line, and is flushed.
{ print toupper($0); print ""; fflush() }
