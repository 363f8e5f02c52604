# Echoes each record after counting up to it.
{ for (i = $1; i > 0; i--) continue; print }
