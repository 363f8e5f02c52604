{ for (i = 0; i < 100; i++) print }
